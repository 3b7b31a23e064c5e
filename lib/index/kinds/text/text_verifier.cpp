#include "lib/index/kinds/text/text_verifier.h"

#include "formats/base/hash.h"
#include "lib/index/kinds/text/inverter.h"
#include "lib/index/kinds/text/stored_text.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

/// Sums a hash of each pair of a token and a row, once from the rows and once from the index. That needs no sorting.
class TextVerifier final : public SkipIndexVerifier {
public:
    TextVerifier(std::shared_ptr<const SkipIndex> index, const TextAnalyzer& analyzer, const Part& part)
        : index_(std::move(index)), analyzer_(analyzer), stored_(part, index_->definition()) {
        if (stored_.version() == TextVersion::initial)
            stored_.require_known_layout();
    }

    void add(const Block& rows) override {
        differences_.resize((rows_ + rows.rows) / rows_per_sum + 1);
        analyzer_.analyze(index_->values(rows).front(), [this](const RowTokens& tokens) {
            inverter_.add(tokens, rows_);
            if (inverter_.is_full())
                drain();
        });
        rows_ += rows.rows;
    }

    void finish() override {
        drain();
        stored_.scan([this](std::string_view token, const TokenEntry& entry) {
            stored_.read_rows(entry,
                              [this, hash = city_hash64(token)](Postings rows) { count(hash, rows, UINT64_MAX); });
            return true;
        });
        const auto wrong = std::ranges::find_if(differences_, [](uint64_t sum) { return sum != 0; });
        if (wrong == differences_.end())
            return;
        const uint64_t first = (wrong - differences_.begin()) * rows_per_sum;
        throw Error::damaged(
            fmt::format("lists other tokens than rows {} to {} have", first, std::min(first + rows_per_sum, rows_) - 1),
            {});
    }

private:
    static constexpr uint64_t rows_per_sum = 8192;

    void drain() {
        inverter_.drain(Inverter::Order::any,
                        [this](std::string_view token, Postings rows) { count(city_hash64(token), rows, 1); });
    }
    void count(uint64_t token_hash, Postings rows, uint64_t sign) {
        for (const uint32_t row : rows)
            differences_[row / rows_per_sum] += sign * mix64(token_hash + row);
    }

    std::shared_ptr<const SkipIndex> index_;
    const TextAnalyzer& analyzer_;
    StoredText stored_;
    Inverter inverter_;
    uint64_t rows_ = 0;
    std::vector<uint64_t> differences_;
};

} // namespace

std::unique_ptr<SkipIndexVerifier> make_text_verifier(std::shared_ptr<const SkipIndex> index,
                                                      const TextAnalyzer& analyzer, const Part& part) {
    return std::make_unique<TextVerifier>(std::move(index), analyzer, part);
}

} // namespace parts
