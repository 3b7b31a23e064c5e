#include "formats/column/encodings/native.h"

#include "formats/column/distinct_keys.h"
#include "formats/column/streams/serializations.h"
#include "formats/column/streams/unknown_version.h"

#include <algorithm>

// Must agree with ClickHouse's NativeWriter and NativeReader.

namespace parts {
namespace {

constexpr uint64_t native_dictionary_version = 1;
/// The piece has keys of its own and starts a new dictionary. The low byte gives the width of an index.
constexpr uint64_t native_dictionary_flags = 0x600;

size_t count_dictionaries(const Type& type) {
    size_t count = type.layout == Layout::dictionary ? 1 : 0;
    for (const TypePtr& child : type.children)
        count += count_dictionaries(*child);
    return count;
}

void write_native_dictionary(const Column& column, Bytes& out) {
    const Column& keys = column.children[0];
    const bool nullable = keys.type->layout == Layout::nullable;
    const Column& plain = nullable ? keys.children[0] : keys;
    // NULL, where there is one, and the type's default come first.
    const uint32_t first = nullable ? 1 : 0;
    DistinctKeys distinct;
    distinct.insert(std::string(plain.type->width, '\0'));
    const std::span<const uint32_t> indexes = column.values<uint32_t>();
    std::vector<uint32_t> numbers(keys.size(), UINT32_MAX);
    for (const uint32_t index : indexes)
        if (numbers[index] == UINT32_MAX)
            numbers[index] = nullable && keys.data[index] != 0 ? 0 : first + distinct.insert(plain.bytes_at(index));

    const uint64_t count = first + distinct.size();
    const uint64_t width_code = count <= 0x100 ? 0 : count <= 0x10000 ? 1 : 2;
    put(out, native_dictionary_flags | width_code);
    put(out, count);
    const auto put_key = plain.type->layout == Layout::bytes ? put_string : put_bytes;
    for (uint64_t key = 0; key < count; ++key)
        put_key(out, distinct[key == 0 ? 0 : key - first]);
    put<uint64_t>(out, indexes.size());
    // The next index overwrites the excess, and the buffer's padding takes the last.
    char* target = out.extend(indexes.size() << width_code);
    for (const uint32_t index : indexes)
        store(std::exchange(target, target + (1 << width_code)), numbers[index]);
}

void read_native_data(ByteReader& in, const Type& type, uint64_t rows, Column& out);

void read_native_dictionary(ByteReader& in, uint64_t rows, Column& out) {
    const auto flags = in.read<uint64_t>();
    if ((flags & ~uint64_t{0x403}) != 0x200)
        throw in.damaged("a LowCardinality column has unknown flags");
    Column keys(out.type);
    const bool nullable = keys.type->layout == Layout::nullable;
    Column& plain = nullable ? keys.children[0] : keys;
    const auto count = in.read<uint64_t>();
    read_native_data(in, *plain.type, count, plain);
    if (nullable)
        for (uint64_t key = 0; key < count; ++key)
            keys.data.push_back(key == 0 ? 1 : 0);
    if (in.read<uint64_t>() != rows)
        throw in.damaged("a LowCardinality column has the wrong number of rows");
    Buffer<uint32_t> indexes;
    for (uint64_t row = 0; row < rows; ++row) {
        uint64_t index = 0;
        in.read_exact(reinterpret_cast<char*>(&index), size_t{1} << (flags & 3));
        if (index >= count)
            throw in.damaged("a LowCardinality index lies outside its dictionary");
        indexes.push_back(static_cast<uint32_t>(index));
    }
    out.append_rows(keys, indexes);
}

/// `out` is empty, and of `type` without LowCardinality.
void read_native_data(ByteReader& in, const Type& type, uint64_t rows, Column& out) {
    if (rows == 0)
        return;
    switch (type.layout) {
    case Layout::dictionary: read_native_dictionary(in, rows, out); return;
    case Layout::bytes: read_prefixed_strings(in, rows, out); return;
    case Layout::fixed: in.read_into(out.data, rows, type.width); return;
    case Layout::nullable: in.read_into(out.data, rows); break;
    case Layout::tuple: break;
    case Layout::array:
        for (uint64_t row = 0; row < rows; ++row)
            out.offsets.push_back(in.read<uint64_t>());
        if (!std::ranges::is_sorted(out.offsets))
            throw in.damaged("array offsets decrease");
        rows = out.offsets.back();
    }
    for (size_t i = 0; i < type.children.size(); ++i)
        read_native_data(in, *type.children[i], rows, out.children[i]);
}

} // namespace

void write_native_halves(const Column& column, Bytes& prefix, Bytes& data) {
    if (column.type->id >= TypeId::Variant && column.type->id <= TypeId::JSON)
        return write_native_semi_structured(column, prefix, data);
    switch (column.type->layout) {
    case Layout::dictionary:
        put(prefix, native_dictionary_version);
        if (column.size() != 0)
            write_native_dictionary(column, data);
        return;
    case Layout::bytes:
        if (column.type->id == TypeId::String)
            write_prefixed_strings(column, 0, column.size(), data);
        else
            put_bytes(data, view(column.data));
        return;
    case Layout::array:
        data.append(reinterpret_cast<const char*>(column.offsets.data() + 1), column.size() * sizeof(uint64_t));
        break;
    default: put_bytes(data, view(column.data));
    }
    for (const Column& child : column.children)
        write_native_halves(child, prefix, data);
}

void write_native(const Column& column, Bytes& out) {
    if (column.size() == 0)
        return;
    if (std::ranges::none_of(std::array{TypeId::LowCardinality, TypeId::Variant, TypeId::Dynamic, TypeId::JSON},
                             [&](TypeId with_prefix) { return contains_type(*column.type, with_prefix); }))
        return write_native_halves(column, out, out);
    Bytes data;
    write_native_halves(column, out, data);
    put_bytes(out, view(data));
}

Column read_native(ByteReader& in, const TypePtr& type, uint64_t rows) {
    for (size_t i = rows == 0 ? 0 : count_dictionaries(*type); i != 0; --i) {
        if (const auto version = in.read<uint64_t>(); version != native_dictionary_version)
            throw unknown_version(version, "the LowCardinality serialization");
    }
    Column column(without_low_cardinality(type));
    read_native_data(in, *type, rows, column);
    return column;
}

} // namespace parts
