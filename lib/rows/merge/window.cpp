#include "lib/rows/merge/window.h"

#include "formats/base/byte_reader.h"
#include "formats/base/instructions.h"

#include <algorithm>

namespace parts {
namespace {

template <class Items>
void save_items(const Items& items, Bytes& out) {
    put_varint(out, items.size());
    out.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0]));
}

template <class Items>
void load_items(ByteReader& in, Items& items) {
    items.resize(in.read_varint());
    in.read_exact(reinterpret_cast<char*>(items.data()), items.size() * sizeof(items[0]));
}

bool has_short_order(const Window& window) {
    return window.piece == GroupPiece::none && window.slice_rows() <= UINT16_MAX;
}

/// Passes over whole steps of rows that each are their place plus `shift`.
PARTS_INLINE size_t skip_consecutive(const uint32_t* rows, uint32_t shift, size_t at, size_t last) {
    constexpr uint32_t step = 32;
    for (; at + step <= last; at += step) {
        uint32_t breaks = 0;
#pragma GCC unroll 1
        for (uint32_t i = 0; i < step; ++i)
            breaks |= (rows + at)[i] ^ (static_cast<uint32_t>(at) + shift + i);
        if (breaks != 0)
            break;
    }
    return at;
}

} // namespace

uint64_t Window::slice_rows() const {
    uint64_t total = 0;
    for (const Slice& slice : slices)
        total += slice.rows;
    return total;
}

size_t Window::end_of_run(size_t begin, size_t last) const {
    if (keeps_input)
        return last;
    const uint32_t* const rows_taken = order.data();
    const auto shift = static_cast<uint32_t>(rows_taken[begin] - begin);
    size_t end = begin + 1;
    if (end < last && rows_taken[end] == static_cast<uint32_t>(end + shift))
        end = with_best_instructions([=] { return skip_consecutive(rows_taken, shift, end, last); });
    while (end < last && rows_taken[end] == static_cast<uint32_t>(end + shift))
        ++end;
    return end;
}

void Window::arrange_merging() {
    if (!std::exchange(merging_awaits_order, false))
        return;
    for (ColumnPtr& column : merging.columns)
        column = std::make_shared<const Column>(take(*column, order));
    merging.rows = order.size();
}

void Window::count_runs() {
    runs = with_best_instructions([taken = std::span(order).first(keeps_input ? 0 : order.size())] {
        uint32_t count = 1;
        for (size_t i = 1; i < taken.size(); ++i)
            count += taken[i] != taken[i - 1] + 1 ? 1 : 0;
        return count;
    });
}

void save_order(const Window& window, Bytes& out) {
    save_items(window.slices, out);
    save_items(window.granule_starts, out);
    put(out, window.copied.value_or(CopiedGranules{}));
    save_items(window.held, out);
    put(out, window.piece);
    put_varint(out, window.rows);
    put_varint(out, window.runs);
    put(out, window.keeps_input);
    if (window.keeps_input)
        return;
    if (!has_short_order(window)) {
        save_items(window.order, out);
        return;
    }
    Buffer<uint16_t> narrow(window.order.size());
    std::ranges::transform(window.order, narrow.begin(), [](uint32_t row) { return static_cast<uint16_t>(row); });
    save_items(narrow, out);
}

void load_order(std::string_view saved, Window& window) {
    ByteReader in(saved);
    load_items(in, window.slices);
    load_items(in, window.granule_starts);
    const auto copied = in.read<CopiedGranules>();
    window.copied = copied.last != 0 ? std::optional(copied) : std::nullopt;
    load_items(in, window.held);
    window.piece = in.read<GroupPiece>();
    window.rows = in.read_varint();
    window.runs = in.read_varint();
    window.keeps_input = in.read<bool>();
    if (window.keeps_input)
        return;
    if (!has_short_order(window)) {
        load_items(in, window.order);
        return;
    }
    const size_t rows = in.read_varint();
    window.order.resize(rows);
    uint32_t* order = window.order.data();
    const char* narrow = in.buffered().data();
    with_best_instructions([=] {
        for (size_t i = 0; i < rows; ++i)
            order[i] = load<uint16_t>(narrow + i * sizeof(uint16_t));
    });
}

} // namespace parts
