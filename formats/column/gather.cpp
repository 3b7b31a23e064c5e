#include "formats/column/gather.h"
#include "formats/base/byte_compare.h"
#include "formats/column/dynamic/split_column.h"

namespace parts {
namespace {

template <size_t width>
void gather_width(const char* from, std::span<const uint32_t> rows, char* out) {
#pragma GCC unroll 4
    for (const uint32_t row : rows) {
        std::memcpy(out, from + size_t{row} * width, width);
        out += width;
    }
}

PARTS_INLINE void copy_strings(auto set, const char* source, const uint64_t* offsets, std::span<const uint32_t> rows,
                               char* target) {
    constexpr size_t stride = 32;
    static_assert(2 * stride <= buffer_padding);
    for (const size_t row : rows) {
        const char* value = source + offsets[row];
        const size_t length = offsets[row + 1] - offsets[row];
        // Copying a fixed amount beats a call; the next value overwrites the excess.
        copy_32_bytes(set, target, value);
        for (size_t done = stride; done < length; done += 2 * stride) {
            copy_32_bytes(set, target + done, value + done);
            copy_32_bytes(set, target + done + stride, value + done + stride);
        }
        target += length;
    }
}

/// The `total` items of these rows of an array.
Buffer<uint32_t> items_of_rows(const Column& from, std::span<const uint32_t> rows, uint64_t total) {
    using Step [[gnu::vector_size(16)]] = uint32_t;
    static_assert(2 * sizeof(Step) <= buffer_padding);
    Buffer<uint32_t> items(total);
    uint32_t* item = items.data();
    const uint64_t* const offsets = from.offsets.data();
    for (const size_t row : rows) {
        const size_t length = offsets[row + 1] - offsets[row];
        // Short arrays take one step whatever their length; the next row overwrites the excess.
        Step next = Step{0, 1, 2, 3} + static_cast<uint32_t>(offsets[row]);
        size_t done = 0;
        do {
            store(reinterpret_cast<char*>(item + done), next);
            store(reinterpret_cast<char*>(item + done + 4), next + 4);
            next += 8;
            done += 8;
        } while (done < length);
        item += length;
    }
    return items;
}

void gather_arrays(const Column& from, std::span<const uint32_t> rows, Column& out) {
    constexpr uint64_t long_array = 32;
    const uint64_t total = gather_offsets(from.offsets.data(), rows, out.offsets);
    // A split Variant must count its discriminators to find where a range starts.
    const bool ranges_are_cheap =
        !contains_type(*from.type, TypeId::Variant) && !contains_type(*from.type, TypeId::Dynamic);
    if ((ranges_are_cheap && total >= rows.size() * long_array) || from.offsets.back() > UINT32_MAX) {
        for (const size_t row : rows)
            out.children[0].append(from.children[0], from.offsets[row], from.offsets[row + 1]);
        return;
    }
    out.children[0].append_rows(from.children[0], items_of_rows(from, rows, total));
}

} // namespace

void gather_fixed(const Bytes& from, size_t width, std::span<const uint32_t> rows, Bytes& out) {
    char* target = out.extend(rows.size() * width);
    switch (width) {
    case 1: gather_width<1>(from.data(), rows, target); break;
    case 2: gather_width<2>(from.data(), rows, target); break;
    case 4: gather_width<4>(from.data(), rows, target); break;
    case 8: gather_width<8>(from.data(), rows, target); break;
    case 16: gather_width<16>(from.data(), rows, target); break;
    case 32: gather_width<32>(from.data(), rows, target); break;
    default:
        for (size_t i = 0; i < rows.size(); ++i)
            std::memcpy(target + i * width, from.data() + rows[i] * width, width);
    }
}

uint64_t gather_offsets(const uint64_t* from, std::span<const uint32_t> rows, Buffer<uint64_t>& out) {
    const uint64_t start = out.back();
    uint64_t end = start;
    uint64_t* target = out.extend(rows.size());
    for (const size_t row : rows) {
        end += from[row + 1] - from[row];
        *target++ = end;
    }
    return end - start;
}

void gather_bytes(const Column& from, std::span<const uint32_t> rows, uint64_t total, Bytes& out) {
    if (total == 0)
        return;
    with_instructions(best_instructions(), [&](auto set) {
        copy_strings(set, from.data.data(), from.offsets.data(), rows, out.extend(total));
    });
}

void Column::append_rows(const Column& from, std::span<const uint32_t> rows) {
    if (rows.empty())
        return;
    if (is_split_variant(*type))
        return gather_split_variant(from, rows, *this);
    switch (type->layout) {
    case Layout::fixed: gather_fixed(from.data, type->width, rows, data); break;
    case Layout::bytes: gather_bytes(from, rows, gather_offsets(from.offsets.data(), rows, offsets), data); break;
    case Layout::array: gather_arrays(from, rows, *this); break;
    case Layout::nullable: gather_fixed(from.data, 1, rows, data); [[fallthrough]];
    case Layout::tuple:
        for (size_t i = 0; i < children.size(); ++i)
            children[i].append_rows(from.children[i], rows);
        break;
    case Layout::dictionary: {
        Buffer<uint32_t> indexes(rows.size());
        gather_width<sizeof(uint32_t)>(from.data.data(), rows, reinterpret_cast<char*>(indexes.data()));
        append_keys(*this, from.children[0], indexes);
    }
    }
}

Column take(const Column& from, std::span<const uint32_t> rows) {
    Column out(from.type);
    out.append_rows(from, rows);
    return out;
}

Column reorder(Column&& from, std::span<const uint32_t> rows) {
    const Type& type = *from.type;
    const bool has_dictionary = !is_split_variant(type) && contains_type(type, TypeId::LowCardinality);
    if (!has_dictionary || type.layout == Layout::bytes ||
        (type.layout == Layout::array && from.offsets.back() > UINT32_MAX))
        return take(from, rows);
    Column out(from.type);
    Buffer<uint32_t> items;
    if (type.layout == Layout::dictionary) {
        gather_fixed(from.data, sizeof(uint32_t), rows, out.data);
        out.children = std::move(from.children);
        return out;
    }
    if (type.layout == Layout::array) {
        items = items_of_rows(from, rows, gather_offsets(from.offsets.data(), rows, out.offsets));
        rows = items;
    } else if (type.layout == Layout::nullable) {
        gather_fixed(from.data, 1, rows, out.data);
    }
    for (size_t i = 0; i < from.children.size(); ++i)
        out.children[i] = reorder(std::move(from.children[i]), rows);
    return out;
}

Column repeat(const Column& from, size_t row, size_t count) {
    return take(from, std::vector<uint32_t>(count, static_cast<uint32_t>(row)));
}

} // namespace parts
