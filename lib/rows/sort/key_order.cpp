#include "lib/rows/sort/key_order.h"

#include "formats/base/vectorized.h"
#include "lib/rows/sort/key_digits.h"
#include "lib/rows/sort/word_sort.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace parts {
namespace {

/// Up to this many tied rows are compared, which costs less than packing them again.
constexpr size_t max_compared_rows = 6;

PARTS_VECTORIZED void insert_bits(std::span<uint64_t> words, const uint64_t* digits, uint64_t least, unsigned dropped,
                                  unsigned low_bit) {
    for (size_t i = 0; i < words.size(); ++i)
        words[i] |= (digits[i] - least) >> dropped << low_bit;
}

PARTS_VECTORIZED void start_words(std::span<const uint32_t> rows, const uint64_t* digits, uint64_t least,
                                  unsigned dropped, unsigned low_bit, uint64_t* words) {
    for (size_t i = 0; i < rows.size(); ++i)
        words[i] = (digits[i] - least) >> dropped << low_bit | rows[i];
}

/// The entries whose word ties with the one before.
void find_tied(std::span<const uint64_t> words, uint64_t row_mask, Buffer<uint32_t>& tied) {
    tied.resize(words.size());
    uint32_t* next = tied.data();
#pragma GCC unroll 4
    for (size_t i = 1; i < words.size(); ++i) {
        *next = static_cast<uint32_t>(i);
        next += (words[i] ^ words[i - 1]) <= row_mask ? 1 : 0;
    }
    tied.resize(next - tied.data());
}

/// `starts` may be null. Its first entry is left as it is.
PARTS_VECTORIZED void unpack_words(const uint64_t* words, uint64_t row_mask, std::span<uint32_t> rows,
                                   uint8_t* starts) {
    for (size_t i = 0; i < rows.size(); ++i)
        rows[i] = static_cast<uint32_t>(words[i] & row_mask);
    if (starts == nullptr)
        return;
    for (size_t i = 1; i < rows.size(); ++i)
        starts[i] = (words[i] ^ words[i - 1]) > row_mask ? 1 : 0;
}

class PackedKeySort {
public:
    PackedKeySort(const Key& key, KeyOrder& order) : key_(key), digits_(key), order_(order) {}

    void run() {
        pending_.push_back({0, order_.rows.size(), {}});
        while (!pending_.empty()) {
            const Tie tie = pending_.back();
            pending_.pop_back();
            sort_by_digits(tie);
        }
    }

private:
    /// Entries of the order that agree in every digit before `place`.
    struct Tie {
        size_t begin;
        size_t end;
        KeyDigits::Place place;
    };

    [[nodiscard]] bool finds_groups() const { return !order_.starts_group.empty(); }

    void sort_by_comparing(const Tie& tie) {
        uint32_t* rows = order_.rows.data();
        const auto less = [this](uint32_t a, uint32_t b) { return compare_keys(key_, a, key_, b) < 0; };
        if (tie.end - tie.begin > max_compared_rows)
            std::stable_sort(rows + tie.begin, rows + tie.end, less);
        // Tied rows mostly have equal keys, so one pass both finds the groups and proves the order.
        for (size_t i = tie.begin + 1; i < tie.end;) {
            const int order = compare_keys(key_, rows[i - 1], key_, rows[i]);
            if (order > 0) {
                std::swap(rows[i - 1], rows[i]);
                i = std::max(i - 1, tie.begin + 1);
                continue;
            }
            if (finds_groups())
                order_.starts_group[i] = order != 0 ? 1 : 0;
            ++i;
        }
    }

    /// Fills `words_` from the top with the bits that fit above `index_bits`, and moves `place` past the digits that
    /// fit whole. Returns the number of bits used.
    unsigned pack(std::span<const uint32_t> rows, unsigned index_bits, KeyDigits::Place& place) {
        words_.resize(rows.size());
        scratch_.resize(rows.size());
        unsigned used = 0;
        while (!digits_.is_end(place) && digits_.has_digits(place) && used + index_bits < 64) {
            const KeyDigits::Digits digits = digits_.read(place, rows, scratch_.data());
            const auto needed = static_cast<unsigned>(std::bit_width(digits.greatest - digits.least));
            const unsigned taken = std::min(needed, 64 - index_bits - used);
            if (taken != 0 && used == 0)
                start_words(rows, scratch_.data(), digits.least, needed - taken, 64 - taken, words_.data());
            else if (taken != 0)
                insert_bits(words_, scratch_.data(), digits.least, needed - taken, 64 - used - taken);
            used += taken;
            if (taken == needed)
                place = digits.next;
        }
        if (used == 0)
            std::ranges::copy(rows, words_.data());
        return used;
    }

    void sort_by_digits(const Tie& tie) {
        const std::span<uint32_t> rows(order_.rows.data() + tie.begin, tie.end - tie.begin);
        const auto index_bits = static_cast<unsigned>(std::bit_width(order_.rows.size() - 1));
        KeyDigits::Place place = tie.place;
        const unsigned key_bits = pack(rows, index_bits, place);
        sort_words(words_, 64 - key_bits, 64, scratch_);

        const uint64_t* words = words_.data();
        const uint64_t index_mask = (uint64_t{1} << index_bits) - 1;
        unpack_words(words, index_mask, rows, finds_groups() ? order_.starts_group.data() + tie.begin : nullptr);
        if (digits_.is_end(place))
            return;
        // Most short ties are between equal keys, which a loop for each column shows faster than comparing does.
        find_tied(words_, index_mask, tied_);
        if (tied_.size() < rows.size() - rows.size() / 8)
            digits_.drop_equal(place, rows.data(), tied_);
        const auto ties_with_previous = [&](size_t i) { return (words[i] ^ words[i - 1]) <= index_mask; };
        for (const uint32_t* next = tied_.begin(); next != tied_.end();) {
            size_t begin = *next - 1;
            size_t end = *next + 1;
            while (begin != 0 && ties_with_previous(begin))
                --begin;
            while (end < rows.size() && ties_with_previous(end))
                ++end;
            const Tie inner{tie.begin + begin, tie.begin + end, place};
            if (end - begin > max_compared_rows && digits_.has_digits(place))
                pending_.push_back(inner);
            else
                sort_by_comparing(inner);
            next = std::lower_bound(next, std::min<const uint32_t*>(next + (end - *next), tied_.end()), end);
        }
    }

    const Key& key_;
    KeyDigits digits_;
    KeyOrder& order_;
    std::vector<Tie> pending_;
    Buffer<uint64_t> words_;
    Buffer<uint64_t> scratch_;
    Buffer<uint32_t> tied_;
};

} // namespace

Key key_of(const Block& block, const SortKey& key) {
    Key columns;
    columns.reserve(key.size());
    for (const SortColumn& column : key)
        columns.push_back({block.columns[column.place].get(), column.descending});
    return columns;
}

int compare_keys(const Key& a, size_t row_a, const Key& b, size_t row_b) {
    for (size_t i = 0; i < a.size(); ++i)
        if (const int order = compare_rows(*a[i].values, row_a, *b[i].values, row_b))
            return a[i].descending ? -order : order;
    return 0;
}

KeyOrder order_by_key(const Key& key, size_t rows, bool find_groups) {
    KeyOrder order;
    order.rows.resize(rows);
    std::iota(order.rows.begin(), order.rows.end(), 0U);
    if (find_groups && rows != 0) {
        order.starts_group.append_zeros(rows);
        order.starts_group[0] = 1;
    }
    if (rows > 1 && !key.empty())
        PackedKeySort(key, order).run();
    return order;
}

size_t number_groups(std::span<const uint8_t> starts_group, Buffer<uint32_t>& groups) {
    groups.resize(starts_group.size());
    uint32_t count = 0;
    for (size_t i = 0; i < starts_group.size(); ++i) {
        count += starts_group[i];
        groups[i] = count - 1;
    }
    return count;
}

Buffer<uint32_t> group_of_each_row(const KeyOrder& order) {
    Buffer<uint32_t> groups(order.rows.size());
    uint32_t count = 0;
    for (size_t i = 0; i < groups.size(); ++i) {
        count += order.starts_group[i];
        groups[order.rows[i]] = count - 1;
    }
    return groups;
}

Buffer<uint32_t> first_rows(const KeyOrder& order) {
    Buffer<uint32_t> firsts;
    for (size_t i = 0; i < order.rows.size(); ++i)
        if (order.starts_group[i] != 0)
            firsts.push_back(order.rows[i]);
    return firsts;
}

} // namespace parts
