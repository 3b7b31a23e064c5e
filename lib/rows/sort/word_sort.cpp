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

/// Works from both ends without branches: the two chains of dependent loads overlap in the processor.
void merge_two_runs(const uint64_t* a, const uint64_t* a_end, const uint64_t* b, const uint64_t* b_end, uint64_t* out) {
    uint64_t* out_end = out + (a_end - a) + (b_end - b);
    while (a < a_end && b < b_end && a_end[-1] > *b) {
        for (ptrdiff_t steps = std::min(a_end - a, b_end - b); steps != 0; --steps) {
            const uint64_t first_a = *a;
            const uint64_t first_b = *b;
            const uint64_t last_a = a_end[-1];
            const uint64_t last_b = b_end[-1];
            const auto front_from_a = static_cast<ptrdiff_t>(first_a < first_b);
            const auto back_from_a = static_cast<ptrdiff_t>(last_b < last_a);
            *out++ = std::min(first_a, first_b);
            *--out_end = std::max(last_a, last_b);
            a += front_from_a;
            b += 1 - front_from_a;
            a_end -= back_from_a;
            b_end -= 1 - back_from_a;
        }
    }
    std::copy(b, b_end, std::copy(a, a_end, out));
}

void merge_runs(Buffer<uint64_t>& words, std::vector<size_t> bounds, Buffer<uint64_t>& scratch) {
    while (bounds.size() > 2) {
        const uint64_t* from = words.data();
        size_t kept = 1;
        for (size_t i = 0; i + 1 < bounds.size(); i += 2) {
            const size_t end = bounds[std::min(i + 2, bounds.size() - 1)];
            merge_two_runs(from + bounds[i], from + bounds[i + 1], from + bounds[i + 1], from + end,
                           scratch.data() + bounds[i]);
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
        bounds.push_back(std::is_sorted_until(words.begin() + bounds.back(), words.end()) - words.begin());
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
