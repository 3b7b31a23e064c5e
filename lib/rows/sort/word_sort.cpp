#include "lib/rows/sort/word_sort.h"

#include "formats/base/radix_sort.h"

#include <algorithm>
#include <vector>

namespace parts {
namespace {

constexpr size_t max_merged_runs = 64;
constexpr size_t min_radix_words = 512;
/// A run that has all but this fraction of the words takes the others in one by one.
constexpr size_t lopsided_share = 32;

/// A binary search for the first number below `count` that fails the test. A branch would be guessed wrong half the
/// time.
size_t count_where(size_t count, auto is_less) {
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += count / 2 & -static_cast<size_t>(is_less(first + count / 2 - 1));
    return first + (count == 1 && is_less(first) ? 1 : 0);
}

/// Where a merge stands in its two runs.
struct MergePoint {
    size_t a;
    size_t b;

    [[gnu::always_inline]] uint64_t take(const uint64_t* words) {
        const uint64_t from_a = words[a];
        const uint64_t from_b = words[b];
        a += static_cast<size_t>(from_a < from_b);
        b += static_cast<size_t>(from_a >= from_b);
        return std::min(from_a, from_b);
    }
};

/// Merges [begin, middle) with [middle, end), and writes the same places of `out`. Each step has no branch, but must
/// wait for the one before, so four quarters of the result are made side by side.
void merge_two_runs(const uint64_t* words, size_t begin, size_t middle, size_t end, uint64_t* out) {
    out += begin;
    if (middle == end || words[middle - 1] < words[middle]) {
        std::copy(words + begin, words + end, out);
        return;
    }
    // What follows the end of the other run is only copied, so that no step has to look for an end.
    const uint64_t last = std::min(words[middle - 1], words[end - 1]);
    const size_t from_a = count_where(middle - begin, [&](size_t i) { return words[begin + i] <= last; });
    const size_t from_b = count_where(end - middle, [&](size_t i) { return words[middle + i] <= last; });
    const size_t merged = from_a + from_b;
    const auto point_after = [&](size_t done) {
        const size_t least = done - std::min(done, from_b);
        const size_t a = least + count_where(std::min(done, from_a) - least, [&](size_t i) {
                             return words[begin + least + i] < words[middle + done - least - i - 1];
                         });
        return MergePoint{begin + a, middle + done - a};
    };
    const size_t quarter = merged / 4;
    MergePoint first{begin, middle};
    MergePoint second = point_after(quarter);
    MergePoint third = point_after(2 * quarter);
    MergePoint fourth = point_after(3 * quarter);
    for (uint64_t* at = out; at != out + quarter; ++at) {
        at[0] = first.take(words);
        at[quarter] = second.take(words);
        at[2 * quarter] = third.take(words);
        at[3 * quarter] = fourth.take(words);
    }
    for (size_t i = 4 * quarter; i < merged; ++i)
        out[i] = fourth.take(words);
    std::copy(words + middle + from_b, words + end, std::copy(words + begin + from_a, words + middle, out + merged));
}

/// The end of the ascending run that starts at `at`.
size_t end_of_run(std::span<const uint64_t> words, size_t at) {
#pragma GCC unroll 8
    for (++at; at < words.size(); ++at)
        if (words[at] < words[at - 1])
            break;
    return at;
}

void merge_runs(Buffer<uint64_t>& words, std::vector<size_t> bounds, Buffer<uint64_t>& scratch) {
    while (bounds.size() > 2) {
        const uint64_t* from = words.data();
        size_t kept = 1;
        for (size_t i = 0; i + 1 < bounds.size(); i += 2) {
            const size_t end = bounds[std::min(i + 2, bounds.size() - 1)];
            merge_two_runs(from, bounds[i], bounds[i + 1], end, scratch.data());
            bounds[kept++] = end;
        }
        bounds.resize(kept);
        words.swap(scratch);
    }
}

void insert_into_run(Buffer<uint64_t>& words, size_t begin, size_t end, Buffer<uint64_t>& scratch) {
    std::vector<uint64_t> others(words.begin(), words.begin() + begin);
    others.insert(others.end(), words.begin() + end, words.end());
    std::ranges::sort(others);
    const uint64_t* from = words.data() + begin;
    const uint64_t* const last = words.data() + end;
    uint64_t* out = scratch.data();
    for (const uint64_t word : others) {
        const uint64_t* to = std::lower_bound(from, last, word);
        out = std::copy(std::exchange(from, to), to, out);
        *out++ = word;
    }
    std::copy(from, last, out);
    words.swap(scratch);
}

} // namespace

void sort_words(Buffer<uint64_t>& words, unsigned low_bit, unsigned high_bit, Buffer<uint64_t>& scratch) {
    std::vector<size_t> bounds{0};
    while (bounds.back() < words.size() && bounds.size() <= max_merged_runs)
        bounds.push_back(end_of_run(words, bounds.back()));
    scratch.resize(words.size());
    const auto lopsided = std::ranges::adjacent_find(
        bounds, [&](size_t begin, size_t end) { return words.size() - (end - begin) < words.size() / lopsided_share; });
    if (lopsided != bounds.end() && bounds.size() > 2)
        insert_into_run(words, lopsided[0], lopsided[1], scratch);
    else if (bounds.back() == words.size())
        merge_runs(words, std::move(bounds), scratch);
    else if (words.size() < min_radix_words)
        std::ranges::sort(words);
    else if (radix_sort<uint64_t>(words, scratch.data(), low_bit, high_bit) != words.data())
        words.swap(scratch);
}

} // namespace parts
