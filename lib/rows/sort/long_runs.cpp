#include "lib/rows/sort/long_runs.h"

#include "formats/base/instructions.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

/// Finding the end of a run costs about as much as sorting this many rows.
constexpr size_t least_mean_run = 48;
constexpr size_t free_runs = 12;

struct Run {
    size_t begin;
    size_t end;
};

/// The first row of `rest`, after its first, that fails the test. Runs of regular series are often as long as the
/// last, which two tests then show.
size_t find_end_of_run(Run rest, size_t last_length, auto is_before) {
    const size_t expected = rest.begin + last_length;
    const auto try_row = [&](size_t row) {
        if (rest.begin < row && row < rest.end)
            (is_before(row) ? rest.begin : rest.end) = row;
    };
    const auto open_rows = [&] { return rest.end - rest.begin; };
    try_row(expected - 1);
    try_row(expected);
    for (size_t step = 32; open_rows() > 1; step = std::min(2 * step, open_rows()))
        try_row(rest.begin + std::min(step, open_rows() / 2));
    return rest.end;
}

std::optional<std::vector<Run>> find_runs(const Key& key, std::span<const size_t> ends) {
    // Among equal keys, the row with the lower number comes first.
    const auto precedes = [&](size_t a, size_t b) { return compare_keys(key, a, key, b) < (a < b ? 1 : 0); };
    const auto starts_later = [&](Run a, Run b) { return precedes(b.begin, a.begin); };
    std::vector<Run> heap;
    for (size_t begin = 0; const size_t end : ends)
        if (end != begin)
            heap.push_back({std::exchange(begin, end), end});
    std::ranges::make_heap(heap, starts_later);
    std::vector<Run> runs;
    for (size_t rows = 0; heap.size() > 1;) {
        if (runs.size() > free_runs + rows / least_mean_run)
            return std::nullopt;
        std::ranges::pop_heap(heap, starts_later);
        Run& first = heap.back();
        const size_t end = find_end_of_run(first, runs.empty() ? 1 : runs.back().end - runs.back().begin,
                                           [&](size_t row) { return precedes(row, heap.front().begin); });
        rows += end - first.begin;
        runs.push_back({std::exchange(first.begin, end), end});
        if (first.begin == first.end)
            heap.pop_back();
        else
            std::ranges::push_heap(heap, starts_later);
    }
    runs.insert(runs.end(), heap.begin(), heap.end());
    return runs;
}

template <class Word>
PARTS_INLINE void compare_neighbouring_words(const Word* words, Word flip, int8_t* __restrict steps, size_t rows) {
    for (size_t row = 1; row < rows; ++row) {
        const auto before = static_cast<std::make_signed_t<Word>>(words[row - 1] ^ flip);
        const auto here = static_cast<std::make_signed_t<Word>>(words[row] ^ flip);
        const auto own = static_cast<int8_t>((before > here ? 1 : 0) - (before < here ? 1 : 0));
        steps[row] = static_cast<int8_t>(steps[row] | (steps[row] == 0 ? own : 0));
    }
}

template <class Word>
void compare_neighbouring_integers(const KeyColumn& column, std::span<int8_t> steps) {
    const Word sign = column.values->type->stored_signed() ? 0 : Word{1} << (8 * sizeof(Word) - 1);
    const auto flip = static_cast<Word>(column.descending ? ~sign : sign);
    with_best_instructions(
        [&] { compare_neighbouring_words(column.values->values<Word>().data(), flip, steps.data(), steps.size()); });
}

/// Where a step is 0, makes it the result of comparing the row before with this one.
void compare_neighbours(const KeyColumn& column, std::span<int8_t> steps) {
    const Column& values = *column.values;
    const Type& type = *values.type;
    const bool is_integer = type.layout == Layout::fixed && !type.is_float() && !type.is_string() &&
                            type.id != TypeId::Nothing && type.id != TypeId::Tuple;
    switch (is_integer ? type.width : 0) {
    case 1: return compare_neighbouring_integers<uint8_t>(column, steps);
    case 2: return compare_neighbouring_integers<uint16_t>(column, steps);
    case 4: return compare_neighbouring_integers<uint32_t>(column, steps);
    case 8: return compare_neighbouring_integers<uint64_t>(column, steps);
    default: break;
    }
    const auto compare_at = [&](size_t row) {
        if (steps[row] == 0)
            steps[row] = static_cast<int8_t>(compare_rows(values, row - 1, values, row) * (column.descending ? -1 : 1));
    };
    if (type.layout != Layout::dictionary) {
        for (size_t row = 1; row < steps.size(); ++row)
            compare_at(row);
        return;
    }
    Buffer<int8_t> changes;
    changes.append_zeros(steps.size());
    with_best_instructions(
        [&] { compare_neighbouring_words(values.values<uint32_t>().data(), 0U, changes.data(), steps.size()); });
    for (size_t first = 0; first < steps.size(); first += sizeof(uint64_t))
        if (load<uint64_t>(reinterpret_cast<const char*>(&changes[first])) != 0)
            for (size_t row = first; row < std::min(first + sizeof(uint64_t), steps.size()); ++row)
                if (changes[row] != 0)
                    compare_at(row);
}

} // namespace

std::optional<KeyOrder> merge_long_runs(const Key& key, std::span<const size_t> ends, bool find_groups) {
    const std::optional<std::vector<Run>> runs = find_runs(key, ends);
    if (!runs || runs->empty())
        return std::nullopt;
    const size_t rows = ends.back();
    Buffer<int8_t> steps;
    steps.append_zeros(rows);
    for (const size_t end : ends)
        steps[end % rows] = -1;
    for (const KeyColumn& column : key)
        compare_neighbours(column, steps);
    if (std::memchr(steps.data(), 1, rows) != nullptr)
        return std::nullopt;

    KeyOrder order;
    order.rows.reserve(rows);
    for (const auto [begin, end] : *runs) {
        if (find_groups) {
            uint8_t* const starts = order.starts_group.extend(end - begin);
            std::transform(&steps[begin], &steps[end], starts, [](int8_t step) { return step != 0 ? 1 : 0; });
            starts[0] = order.rows.empty() || compare_keys(key, order.rows.back(), key, begin) != 0 ? 1 : 0;
        }
        uint32_t* const taken = order.rows.extend(end - begin);
        std::iota(taken, taken + (end - begin), static_cast<uint32_t>(begin));
    }
    return order;
}

} // namespace parts
