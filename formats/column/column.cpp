#include "formats/column/column.h"

#include "formats/base/vectorized.h"
#include "formats/column/dynamic/split_column.h"
#include "formats/column/encodings/row_binary.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

/// Appends offsets [begin + 1, end], moved so that they continue `out`.
PARTS_VECTORIZED void append_offsets(Buffer<uint64_t>& out, const Buffer<uint64_t>& from, size_t begin, size_t end) {
    const uint64_t shift = out.back() - from[begin];
    const uint64_t* source = from.data() + begin + 1;
    uint64_t* target = out.extend(end - begin);
    for (size_t i = 0; i < end - begin; ++i)
        target[i] = source[i] + shift;
}

struct KeyRange {
    size_t least;
    size_t end;
};

PARTS_VECTORIZED KeyRange range_of(std::span<const uint32_t> indexes) {
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    for (const uint32_t index : indexes) {
        least = std::min(least, index);
        greatest = std::max(greatest, index);
    }
    return {least, size_t{greatest} + 1};
}

PARTS_VECTORIZED void add_to_all(std::span<const uint32_t> indexes, uint32_t shift, uint32_t* out) {
    for (size_t i = 0; i < indexes.size(); ++i)
        out[i] = indexes[i] + shift;
}

} // namespace

Column::Column(TypePtr column_type) : type(std::move(column_type)) {
    if (type->layout == Layout::bytes || type->layout == Layout::array)
        offsets.push_back(0);
    if (type->layout == Layout::bytes)
        return;
    children.reserve(type->children.size());
    for (const TypePtr& child : type->children)
        children.emplace_back(child);
}

size_t Column::size() const {
    switch (type->layout) {
    case Layout::fixed: return data.size() / type->width;
    case Layout::nullable: return data.size();
    case Layout::dictionary: return data.size() / sizeof(uint32_t);
    case Layout::tuple: return children[0].size();
    default: return offsets.size() - 1;
    }
}

void Column::clear() {
    data.clear();
    if (!offsets.empty())
        offsets.resize(1);
    for (Column& child : children)
        child.clear();
}

void Column::append(const Column& from, size_t begin, size_t end) {
    if (begin == end)
        return;
    if (is_split_variant(*type))
        return append_split_variant(from, begin, end, *this);
    switch (type->layout) {
    case Layout::fixed: data.append(from.data.data() + begin * type->width, (end - begin) * type->width); break;
    case Layout::bytes:
        data.append(from.data.data() + from.offsets[begin], from.offsets[end] - from.offsets[begin]);
        append_offsets(offsets, from.offsets, begin, end);
        break;
    case Layout::array:
        children[0].append(from.children[0], from.offsets[begin], from.offsets[end]);
        append_offsets(offsets, from.offsets, begin, end);
        break;
    case Layout::nullable: data.append(from.data.data() + begin, end - begin); [[fallthrough]];
    case Layout::tuple:
        for (size_t i = 0; i < children.size(); ++i)
            children[i].append(from.children[i], begin, end);
        break;
    case Layout::dictionary: append_keys(*this, from.children[0], from.values<uint32_t>().subspan(begin, end - begin));
    }
}

void append_keys(Column& out, const Column& keys, std::span<const uint32_t> indexes) {
    const auto first_key = static_cast<uint32_t>(out.children[0].size());
    const std::span<uint32_t> added = out.extend<uint32_t>(indexes.size());
    // Dictionaries never outgrow their rows. A small one travels whole, and so does a narrow range of a larger one,
    // as sorted rows use. Of any other, the keys that are used.
    constexpr size_t most_keys_for_each_row = 32;
    if (indexes.empty())
        return;
    const auto [least, end] = keys.size() < indexes.size() / 4 ? KeyRange{0, keys.size()} : range_of(indexes);
    if (end - least <= indexes.size()) {
        out.children[0].append(keys, least, end);
        add_to_all(indexes, first_key - static_cast<uint32_t>(least), added.data());
    } else if (keys.size() <= indexes.size() * most_keys_for_each_row) {
        Buffer<uint32_t> number_plus_one;
        number_plus_one.append_zeros(keys.size());
        Buffer<uint32_t> used(indexes.size());
        uint32_t count = 0;
        for (size_t i = 0; i < indexes.size(); ++i) {
            uint32_t& number = number_plus_one[indexes[i]];
            used[count] = indexes[i];
            count += number == 0 ? 1 : 0;
            number = number == 0 ? count : number;
            added[i] = first_key + number - 1;
        }
        out.children[0].append_rows(keys, {used.data(), count});
    } else {
        out.children[0].append_rows(keys, indexes);
        std::iota(added.begin(), added.end(), first_key);
    }
}

void Column::append_defaults(size_t count) {
    if (is_split_variant(*type))
        return append_null_variants(count, *this);
    switch (type->layout) {
    case Layout::fixed:
        data.append_zeros(count * type->width);
        if (type->is_enum())
            for (size_t i = 1; i <= count; ++i)
                std::memcpy(data.end() - i * type->width, &type->enum_items[0].value, type->width);
        break;
    case Layout::bytes: {
        Bytes value;
        if (type->id != TypeId::String && count != 0)
            write_default_value(*type, value);
        for (size_t i = 0; i < count; ++i)
            push_bytes(view(value));
        break;
    }
    case Layout::array: {
        const uint64_t end = offsets.back();
        std::fill_n(offsets.extend(count), count, end);
        break;
    }
    case Layout::nullable: std::memset(data.extend(count), 1, count); [[fallthrough]];
    case Layout::tuple:
        for (Column& child : children)
            child.append_defaults(count);
        break;
    case Layout::dictionary:
        std::ranges::fill(extend<uint32_t>(count), static_cast<uint32_t>(children[0].size()));
        children[0].append_defaults(1);
    }
}

Column slice(const Column& from, size_t begin, size_t end) {
    Column out(from.type);
    out.append(from, begin, end);
    return out;
}

Column without_low_cardinality(const Column& column) {
    const TypePtr plain = without_low_cardinality(column.type);
    if (plain == column.type)
        return column;
    if (column.type->layout == Layout::dictionary)
        return take(column.children[0], column.values<uint32_t>());
    Column out(plain);
    out.data = column.data;
    out.offsets = column.offsets;
    for (size_t i = 0; i < column.children.size(); ++i)
        out.children[i] = without_low_cardinality(column.children[i]);
    return out;
}

Column with_type(Column plain, const TypePtr& type) {
    if (type->layout == Layout::dictionary && plain.type->layout != Layout::dictionary) {
        Column out(type);
        const std::span<uint32_t> indexes = out.extend<uint32_t>(plain.size());
        std::iota(indexes.begin(), indexes.end(), 0U);
        out.children[0] = with_type(std::move(plain), type->inner());
        return out;
    }
    if (type->layout != Layout::dictionary && plain.type->layout == Layout::dictionary)
        return with_type(without_low_cardinality(plain), type);
    plain.type = type;
    for (size_t i = 0; i < plain.children.size(); ++i)
        plain.children[i] = with_type(std::move(plain.children[i]), type->children[i]);
    return plain;
}

uint64_t byte_size(const Column& column) {
    // ClickHouse's dictionaries hold each key once, and most need one byte for an index.
    if (column.type->layout == Layout::dictionary)
        return column.size();
    uint64_t bytes = column.data.size() + (column.offsets.empty() ? 0 : column.size() * sizeof(uint64_t));
    for (const Column& child : column.children)
        bytes += byte_size(child);
    return bytes;
}

uint64_t byte_size(const Block& block) {
    uint64_t bytes = 0;
    for (const ColumnPtr& column : block.columns)
        bytes += byte_size(*column);
    return bytes;
}

uint64_t memory_size(const Column& column) {
    uint64_t bytes = column.data.size() + column.offsets.size() * sizeof(uint64_t);
    for (const Column& child : column.children)
        bytes += memory_size(child);
    return bytes;
}

void Block::add(std::string name, std::shared_ptr<const Column> column) {
    rows = column->size();
    names.push_back(std::move(name));
    columns.push_back(std::move(column));
}

void Block::add(std::string name, Column column) {
    add(std::move(name), std::make_shared<const Column>(std::move(column)));
}

std::shared_ptr<const Column> Block::find(std::string_view name) const {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? nullptr : columns[found - names.begin()];
}

} // namespace parts
