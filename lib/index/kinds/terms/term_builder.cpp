#include "formats/base/hash.h"
#include "lib/index/kinds/filter_bits.h"
#include "lib/index/kinds/terms/term_filter.h"

#include <algorithm>
#include <bit>

// Must agree with ClickHouse's MergeTreeIndexBloomFilterText.

namespace parts {
namespace {

/// Short tokens that a filter got lately. Logs repeat most of their text, and a look here costs a fifth of hashing.
class RecentTerms {
public:
    /// A filter has about a byte for each token that it is meant for.
    explicit RecentTerms(size_t filter_bytes)
        : keys_(std::clamp<size_t>(std::bit_ceil(filter_bytes), 2048, 32768)), mask_(keys_.size() - 1) {
        clear();
    }

    /// The bytes of a token, with its length above them. Reads eight bytes.
    static uint64_t key(const char* token, size_t length) {
        return (load<uint64_t>(token) & ((uint64_t{1} << 8 * length) - 1)) | uint64_t{length} << 56;
    }
    static constexpr size_t max_length = 7;

    /// 1 if the key is not among them, which it then is.
    size_t note(uint64_t key) {
        return std::exchange(keys_[key * 0x9e3779b97f4a7c15 >> 49 & mask_], key) != key ? 1 : 0;
    }
    void clear() { std::ranges::fill(keys_, 0); }

private:
    Buffer<uint64_t> keys_;
    uint32_t mask_;
};

bool is_all_ascii(std::string_view text) {
    uint64_t seen = 0;
    size_t at = 0;
    for (; at + 8 <= text.size(); at += 8)
        seen |= load<uint64_t>(text.data() + at);
    for (; at < text.size(); ++at)
        seen |= static_cast<uint8_t>(text[at]);
    return (seen & 0x8080808080808080) == 0;
}

/// Fills the filter of one expression.
class TermCollector {
public:
    explicit TermCollector(const TermFilter& shape)
        : shape_(shape), ngram_length_(shape.tokenizer->ngram_length()), recent_(shape.bytes) {
        filter_.append_zeros(shape.bytes);
    }

    void add(const Column& column, size_t begin, size_t end) {
        if (column.type->layout == Layout::array)
            return add(column.children[0], column.offsets[begin], column.offsets[end]);
        if (column.type->layout == Layout::dictionary) {
            const Column keys = used_keys(column, begin, end);
            return add(keys, 0, keys.size());
        }
        for (size_t row = begin; row < end; ++row) {
            const std::string_view text = column.bytes_at(row);
            if (ngram_length_ != 0 && ngram_length_ <= RecentTerms::max_length && is_all_ascii(text))
                add_ascii_ngrams(text);
            else
                shape_.tokenizer->split(text, tokens_);
            if (tokens_.size() + short_terms_.size() >= batch_terms)
                flush();
        }
        flush();
    }

    [[nodiscard]] Bytes& filter() { return filter_; }
    void clear() {
        std::ranges::fill(filter_, 0);
        recent_.clear();
    }

private:
    static constexpr size_t batch_terms = 512;

    void add_ascii_ngrams(std::string_view text) {
        const size_t length = ngram_length_;
        for (size_t begin = 0; begin + length <= text.size(); begin += batch_terms) {
            const size_t grams = std::min(batch_terms, text.size() - length + 1 - begin);
            uint64_t* next = short_terms_.extend(grams);
            for (const char& first : text.substr(begin, grams)) {
                const uint64_t key = RecentTerms::key(&first, length);
                *next = key;
                next += recent_.note(key);
            }
            short_terms_.resize(next - short_terms_.data());
            if (grams == batch_terms)
                flush();
        }
    }

    /// Sorts the tokens into new short ones and long ones without a branch, which would mostly be mispredicted.
    void flush() {
        uint64_t* next_short = short_terms_.extend(tokens_.size());
        std::string_view* next_long = tokens_.data();
        for (const std::string_view token : tokens_) {
            const size_t is_long = token.size() > RecentTerms::max_length ? 1 : 0;
            const uint64_t key = RecentTerms::key(token.data(), token.size() & (is_long - 1));
            *next_short = key;
            next_short += recent_.note(key) & (is_long ^ 1);
            *next_long = token;
            next_long += is_long;
        }
        hashes_.clear();
        for (const uint64_t* key = short_terms_.data(); key != next_short; ++key)
            hashes_.push_back(city_hash64({reinterpret_cast<const char*>(key), *key >> 56}));
        for (const std::string_view* token = tokens_.data(); token != next_long; ++token)
            hashes_.push_back(city_hash64(*token));
        shape_.add(filter_.data(), hashes_);
        tokens_.clear();
        short_terms_.clear();
    }

    TermFilter shape_;
    size_t ngram_length_;
    Bytes filter_;
    RecentTerms recent_;
    Tokens tokens_;
    Buffer<uint64_t> short_terms_, hashes_;
};

class TermBuilder final : public GranuleBuilder {
public:
    TermBuilder(const TermFilter& shape, size_t columns) {
        collectors_.reserve(columns);
        while (collectors_.size() < columns)
            collectors_.emplace_back(shape);
    }

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        for (size_t i = 0; i < values.size(); ++i)
            collectors_[i].add(*values[i], begin, end);
    }
    void absorb(GranuleBuilder& later) override {
        for (size_t i = 0; i < collectors_.size(); ++i) {
            Bytes& filter = collectors_[i].filter();
            std::ranges::transform(filter, static_cast<TermBuilder&>(later).collectors_[i].filter(), filter.begin(),
                                   std::bit_or<char>());
        }
    }
    void write(Bytes& out) override {
        for (TermCollector& collector : collectors_)
            put_bytes(out, view(collector.filter()));
    }
    bool is_covered_by(StoredGranule stored) override {
        return std::ranges::all_of(collectors_, [&](TermCollector& collector) {
            Bytes filter;
            stored.in.read_into(filter, collector.filter().size());
            return std::ranges::equal(filter, collector.filter(),
                                      [](char have, char need) { return (have & need) == need; });
        });
    }
    void clear() override { std::ranges::for_each(collectors_, &TermCollector::clear); }

private:
    std::vector<TermCollector> collectors_;
};

} // namespace

std::unique_ptr<GranuleBuilder> make_term_builder(const TermFilter& shape, size_t columns) {
    return std::make_unique<TermBuilder>(shape, columns);
}

} // namespace parts
