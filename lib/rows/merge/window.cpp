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

} // namespace

uint64_t Window::slice_rows() const {
    uint64_t total = 0;
    for (const Slice& slice : slices)
        total += slice.rows;
    return total;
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
