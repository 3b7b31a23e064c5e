#include "lib/index/kinds/text/token_runs.h"

#include <doctest/doctest.h>
#include <filesystem>
#include <map>
#include <random>
#include <unistd.h>

using namespace parts;

namespace {

using TokenRows = std::vector<std::pair<std::string, std::vector<uint32_t>>>;

/// Claims to be full all the time, so that it is also delivered in the middle of a token.
class ListingSink final : public TokenSink {
public:
    explicit ListingSink(TokenRows& out) : out_(out) {}

    void add(std::string_view token, Postings rows, bool is_last) override {
        open_.insert(open_.end(), rows.begin(), rows.end());
        if (is_last)
            held_.emplace_back(token, std::exchange(open_, {}));
    }
    [[nodiscard]] size_t held_bytes() const override { return SIZE_MAX; }
    void deliver() override { std::ranges::move(std::exchange(held_, {}), std::back_inserter(out_)); }

private:
    TokenRows& out_;
    TokenRows held_;
    std::vector<uint32_t> open_;
};

} // namespace

TEST_CASE("hundreds of runs are merged in levels into each token's rows, in order") {
    const std::vector<std::string> prefixes{"", std::string(8, '\xff'), std::string(70, 'p'), std::string(1, '\0')};
    std::mt19937 random(1);
    std::map<std::string, std::vector<uint32_t>> expected;
    TokenRuns runs(std::filesystem::temp_directory_path() / ("parts-token-runs-" + std::to_string(getpid())));
    for (uint32_t first_row = 0; first_row < 30'000; first_row += 100) {
        std::map<std::string, std::vector<uint32_t>> window;
        for (uint32_t row = first_row; row < first_row + 100; ++row) {
            const std::string& prefix = prefixes[random() % prefixes.size()];
            for (const std::string& token : {std::string("everywhere"), prefix + std::to_string(random() % 3000)}) {
                window[token].push_back(row);
                expected[token].push_back(row);
            }
        }
        EncodedRun run(256);
        for (const auto& [token, rows] : window)
            run.add(token, rows);
        runs.add(run);
    }
    TokenRows merged;
    runs.merge([&] { return std::make_unique<ListingSink>(merged); });
    const bool same = merged == TokenRows(expected.begin(), expected.end());
    CHECK(same);
}
