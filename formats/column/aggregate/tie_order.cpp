#include "formats/column/aggregate/tie_order.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace parts {
namespace {

class ServerOrder {
public:
    ServerOrder(std::span<uint32_t> items, const Precedes& precedes) : items_(items.data()), precedes_(precedes) {}

    /// Both ends are included.
    void select(int64_t low, int64_t high, int64_t rank) {
        while (low < high) {
            if (high - low > 600)
                select_in_sample(low, high, rank);
            const int64_t place = split_around(low, high, rank);
            low = place <= rank ? place + 1 : low;
            high = place >= rank ? place - 1 : high;
        }
    }

    void sort(int64_t begin, int64_t end, size_t splits_left, bool is_leftmost) {
        constexpr int64_t least_to_split = 24;
        while (end - begin >= least_to_split) {
            if (splits_left-- == 0)
                return std::stable_sort(items_ + begin, items_ + end, precedes_);
            move_pivot_first(begin, end);
            if (!is_leftmost && !before(begin - 1, begin)) {
                begin = gather_equals(begin, end);
                continue;
            }
            bool moved = false;
            const int64_t pivot = split_at_first(begin, end, moved);
            const bool left_done = !moved && insert_all(begin, pivot, few_insertions);
            if (!moved && insert_all(pivot + 1, end, few_insertions)) {
                end = left_done ? begin : pivot;
                continue;
            }
            if (!left_done) {
                sort(begin, pivot, splits_left, is_leftmost);
                is_leftmost = false;
            }
            begin = pivot + 1;
        }
        insert_all(begin, end, SIZE_MAX);
    }

private:
    static constexpr size_t few_insertions = 8;

    [[nodiscard]] bool before(int64_t a, int64_t b) const { return precedes_(items_[a], items_[b]); }
    void exchange(int64_t a, int64_t b) { std::swap(items_[a], items_[b]); }

    void select_in_sample(int64_t low, int64_t high, int64_t rank) {
        const int64_t count = high - low + 1;
        const int64_t position = rank - low + 1;
        const auto n = static_cast<double>(count);
        const double sample = 0.5 * std::exp(2 * std::log(n) / 3);
        const double skew = std::sqrt(std::log(n) * sample * (n - sample) / n) * (position < count / 2 ? -0.5 : 0.5);
        const auto middle = static_cast<double>(rank);
        select(std::max(low, static_cast<int64_t>(middle - static_cast<double>(position) * sample / n + skew)),
               std::min(high, static_cast<int64_t>(middle + static_cast<double>(count - position) * sample / n + skew)),
               rank);
    }

    /// Returns where the item that stood at `rank` belongs.
    int64_t split_around(int64_t low, int64_t high, int64_t rank) {
        const uint32_t pivot = items_[rank];
        exchange(low, rank);
        const bool ends_low = before(low, high);
        if (ends_low)
            exchange(low, high);
        int64_t j = high;
        for (int64_t i = low; i < j;) {
            exchange(i++, j--);
            while (precedes_(items_[i], pivot))
                ++i;
            while (precedes_(pivot, items_[j]))
                --j;
        }
        j += ends_low ? 0 : 1;
        exchange(ends_low ? low : high, j);
        return j;
    }

    void order_three(int64_t a, int64_t b, int64_t c) {
        if (before(b, a) && before(c, b))
            return exchange(a, c);
        if (before(b, a))
            exchange(a, b);
        if (before(c, b))
            exchange(b, c);
        if (before(b, a))
            exchange(a, b);
    }

    void move_pivot_first(int64_t begin, int64_t end) {
        const int64_t middle = begin + (end - begin) / 2;
        if (end - begin <= 128)
            return order_three(middle, begin, end - 1);
        order_three(begin, middle, end - 1);
        order_three(begin + 1, middle - 1, end - 2);
        order_three(begin + 2, middle + 1, end - 3);
        order_three(middle - 1, middle, middle + 1);
        exchange(begin, middle);
    }

    /// Moves the items that pass `goes_left` before the others, and the first item between the two.
    template <class Test>
    int64_t split(int64_t begin, int64_t end, bool& moved, Test goes_left) {
        for (int64_t i = begin + 1, j = end - 1;; moved = true) {
            while (i <= j && goes_left(i))
                ++i;
            while (i < j && !goes_left(j))
                --j;
            if (i >= j) {
                exchange(begin, i - 1);
                return i - 1;
            }
            exchange(i++, j--);
        }
    }
    int64_t split_at_first(int64_t begin, int64_t end, bool& moved) {
        return split(begin, end, moved, [&](int64_t i) { return before(i, begin); });
    }
    /// Returns the end of the items that equal the first.
    int64_t gather_equals(int64_t begin, int64_t end) {
        bool moved = false;
        return split(begin, end, moved, [&](int64_t i) { return !before(begin, i); }) + 1;
    }

    /// Gives up, and returns false, once it has had to move `limit` items.
    bool insert_all(int64_t begin, int64_t end, size_t limit) {
        for (int64_t next = begin + 1; next < end; ++next) {
            int64_t place = next;
            for (; place > begin && before(place, place - 1); --place)
                exchange(place, place - 1);
            if (place != next && next > begin + 2 && --limit == 0)
                return next + 1 == end;
        }
        return true;
    }

    uint32_t* items_;
    const Precedes& precedes_;
};

} // namespace

void select_like_server(std::span<uint32_t> items, size_t rank, const Precedes& precedes) {
    if (rank < items.size())
        ServerOrder(items, precedes).select(0, std::ssize(items) - 1, static_cast<int64_t>(rank));
}

void sort_first_like_server(std::span<uint32_t> items, size_t count, const Precedes& precedes) {
    if (count == 0)
        return;
    select_like_server(items, count - 1, precedes);
    ServerOrder(items, precedes).sort(0, static_cast<int64_t>(count), 2 * (std::bit_width(count) - 1), true);
}

} // namespace parts
