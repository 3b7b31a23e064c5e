#include "lib/rows/merge/window_cutter.h"
#include "tests/lib/rows/numbered_rows.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

using namespace parts;

namespace {

using Listing = std::vector<NumberedRow>;

constexpr BatchLimits small_window{.rows = 64, .bytes = 1 << 20};
constexpr uint64_t listed_granule = 16;

class ListedInput final : public MergeInput {
public:
    ListedInput(Listing rows, bool copyable, double row_bytes) : rows_(std::move(rows)), row_bytes_(row_bytes) {
        for (uint64_t start = 0; copyable && start < rows_.size() + listed_granule; start += listed_granule)
            starts_.push_back(std::min<uint64_t>(start, rows_.size()));
    }

    std::optional<Chunk> next(BatchLimits limits) override {
        const auto fitting = static_cast<size_t>(static_cast<double>(limits.bytes) / row_bytes_) + 1;
        const size_t count = std::min({limits.rows, fitting, rows_.size() - position_});
        if (count == 0)
            return std::nullopt;
        position_ += count;
        return Chunk{numbered_block(std::span(rows_).first(position_).last(count)),
                     row_bytes_ * static_cast<double>(count)};
    }
    [[nodiscard]] std::span<const uint64_t> copyable_granules() const override { return starts_; }

private:
    Listing rows_;
    double row_bytes_;
    std::vector<uint64_t> starts_;
    size_t position_ = 0;
};

struct CutWindow {
    Listing rows;
    GroupPiece piece;
    bool is_copied;
};

std::vector<CutWindow> cut_all(const std::vector<Listing>& sources, EqualKeys equal_keys, bool copyable = false,
                               double row_bytes = 1) {
    MergeInputs inputs;
    for (const Listing& source : sources)
        inputs.push_back(std::make_unique<ListedInput>(source, copyable, row_bytes));
    WindowCutter cutter(std::move(inputs), {{.place = 0}}, equal_keys, small_window);
    std::vector<CutWindow> windows;
    while (const std::unique_ptr<Window> window = cutter.next()) {
        const KeyOrder order = cutter.order(*window, false);
        windows.push_back({{}, window->piece, window->copied.has_value()});
        append_numbered(take(window->merging, order.rows), windows.back().rows);
        if (window->copied)
            CHECK(window->slices.at(0).begin == window->copied->first * listed_granule);
    }
    return windows;
}

Listing counting(uint32_t first, uint32_t count) {
    Listing rows;
    for (uint32_t key = first; key < first + count; ++key)
        rows.emplace_back(key, 0);
    return rows;
}

size_t copied_rows(const std::vector<CutWindow>& windows) {
    size_t rows = 0;
    for (const CutWindow& window : windows)
        rows += window.is_copied ? window.rows.size() : 0;
    return rows;
}

} // namespace

TEST_CASE("windows laid end to end are the stable merge, and keep groups together as asked") {
    std::mt19937 random(1);
    for (int round = 0; round < 90; ++round) {
        CAPTURE(round);
        const auto equal_keys = static_cast<EqualKeys>(round % 3);
        const uint32_t keys = 1U << random() % 14;
        std::vector<Listing> sources(1 + random() % 5);
        Listing expected;
        for (Listing& source : sources) {
            for (size_t left = random() % (random() % 2 == 0 ? 4 : 600); left != 0; --left)
                source.push_back(expected.emplace_back(random() % keys, expected.size()));
            std::ranges::sort(source);
        }
        std::ranges::sort(expected);
        Listing merged;
        bool is_open = false;
        for (const CutWindow& window : cut_all(sources, equal_keys, round % 2 == 0)) {
            if (equal_keys != EqualKeys::stay_together)
                CHECK(window.rows.size() <= 6 * small_window.rows);
            if (equal_keys != EqualKeys::may_split && !merged.empty() && !window.rows.empty())
                CHECK((merged.back().first == window.rows.front().first) == is_open);
            if (window.piece != GroupPiece::none && !window.rows.empty())
                CHECK(window.rows.front().first == window.rows.back().first);
            is_open = window.piece == GroupPiece::open;
            merged.insert(merged.end(), window.rows.begin(), window.rows.end());
        }
        CHECK_FALSE(is_open);
        CHECK((merged == expected));
    }
}

TEST_CASE("large rows make short windows") {
    for (const CutWindow& window : cut_all({counting(0, 200), counting(0, 200)}, EqualKeys::may_split, true, 1 << 17))
        CHECK(window.rows.size() <= 16);
}

TEST_CASE("a source that is out of order is found, wherever the cuts fall") {
    for (size_t row = 1; row < 200; ++row) {
        Listing source = counting(0, 200);
        std::swap(source[row - 1], source[row]);
        CHECK_THROWS_AS(cut_all({counting(50, 100), source}, EqualKeys::come_in_pieces), Error);
    }
}

TEST_CASE("granules that no other source reaches into can be copied") {
    CHECK(copied_rows(cut_all({counting(1000, 1000), counting(0, 1000)}, EqualKeys::may_split, true)) == 2000);
    CHECK(copied_rows(cut_all({counting(0, 1000)}, EqualKeys::may_split, true, 1 << 17)) == 1000);
    CHECK(copied_rows(cut_all({counting(0, 2000), {{500, 1}, {1500, 1}}}, EqualKeys::may_split, true)) >= 1900);
    CHECK(copied_rows(cut_all({counting(0, 1000), counting(0, 1000)}, EqualKeys::may_split, true)) == 0);
}
