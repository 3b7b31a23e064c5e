#include "formats/column/encodings/row_binary.h"

#include "formats/column/aggregate/states.h"
#include "formats/column/dynamic/semi_structured.h"
#include "formats/column/dynamic/split_column.h"
#include "formats/column/types/qbit.h"

// Must agree with ClickHouse's ISerialization::serializeBinary.

namespace parts {

void write_value(const Column& column, size_t row, Bytes& out) {
    switch (column.type->layout) {
    case Layout::fixed:
    case Layout::bytes:
        if (column.type->id == TypeId::String)
            put_string(out, column.bytes_at(row));
        else if (column.type->id != TypeId::Tuple)
            put_bytes(out, column.bytes_at(row));
        break;
    case Layout::nullable:
        put<uint8_t>(out, column.data[row] != 0 ? 1 : 0);
        if (column.data[row] == 0)
            write_value(column.children[0], row, out);
        break;
    case Layout::array:
        put_varint(out, column.offsets[row + 1] - column.offsets[row]);
        for (uint64_t item = column.offsets[row]; item < column.offsets[row + 1]; ++item)
            write_value(column.children[0], item, out);
        break;
    case Layout::tuple:
        if (is_qbit(*column.type)) {
            const BitPlanes shape = bit_planes_of(*column.type);
            put_varint(out, shape.dimension);
            return read_qbit_row(shape, column, row, out.extend(shape.dimension * shape.element->width));
        }
        for (const Column& element : column.children)
            write_value(element, row, out);
        break;
    case Layout::dictionary: write_value(column.children[0], column.values<uint32_t>()[row], out);
    }
}

namespace {

bool takes_no_bytes(const Type& type) {
    bool empty = type.id == TypeId::Tuple;
    for (const TypePtr& child : type.children)
        empty = empty && takes_no_bytes(*child);
    return empty;
}

/// The end of the data bounds every other count.
uint64_t read_item_count(ByteReader& in, const Type& item) {
    const uint64_t count = in.read_varint();
    if (count > UINT16_MAX && takes_no_bytes(item))
        throw in.damaged("an array of empty tuples has an impossible length");
    return count;
}

/// Reads the length of a QBit value, and returns the bytes that its elements take.
uint64_t read_vector_bytes(ByteReader& in, const BitPlanes& shape) {
    if (in.read_varint() != shape.dimension)
        throw in.damaged("a QBit value has another dimension than its type");
    return shape.dimension * shape.element->width;
}

} // namespace

void read_value(ByteReader& in, Column& out) {
    const Type& type = *out.type;
    switch (type.layout) {
    case Layout::fixed:
        if (type.id == TypeId::Tuple)
            out.append_defaults(1);
        else
            in.read_into(out.data, type.width);
        break;
    case Layout::bytes:
        if (type.id == TypeId::String)
            in.read_into(out.data, in.read_varint());
        else
            in.record(out.data, [&] { skip_value(in, type); });
        out.offsets.push_back(out.data.size());
        break;
    case Layout::nullable:
        if (in.read<uint8_t>() != 0) {
            out.append_defaults(1);
        } else {
            out.data.push_back(0);
            read_value(in, out.children[0]);
        }
        break;
    case Layout::array:
        for (uint64_t left = read_item_count(in, *type.inner()); left != 0; --left)
            read_value(in, out.children[0]);
        out.offsets.push_back(out.children[0].size());
        break;
    case Layout::tuple:
        if (type.id != TypeId::Tuple)
            return read_split_value(in, out);
        if (is_qbit(type)) {
            const BitPlanes shape = bit_planes_of(type);
            Bytes elements;
            in.read_into(elements, read_vector_bytes(in, shape));
            return append_qbit_row(shape, elements.data(), out);
        }
        for (Column& element : out.children)
            read_value(in, element);
        break;
    case Layout::dictionary:
        put(out.data, static_cast<uint32_t>(out.children[0].size()));
        read_value(in, out.children[0]);
    }
}

void skip_value(ByteReader& in, const Type& type) {
    switch (type.id) {
    case TypeId::String: in.skip(in.read_varint()); break;
    case TypeId::AggregateFunction: state_skipper(type)(in); break;
    case TypeId::Variant:
    case TypeId::Dynamic:
    case TypeId::JSON: skip_semi_structured_value(in, type); break;
    case TypeId::Nullable:
        if (in.read<uint8_t>() == 0)
            skip_value(in, *type.inner());
        break;
    case TypeId::Array:
    case TypeId::Map:
        for (uint64_t left = read_item_count(in, *type.inner()); left != 0; --left)
            skip_value(in, *type.inner());
        break;
    case TypeId::Tuple:
    case TypeId::LowCardinality:
        if (is_qbit(type))
            return in.skip(read_vector_bytes(in, bit_planes_of(type)));
        for (const TypePtr& child : type.children)
            skip_value(in, *child);
        break;
    default: in.skip(type.width);
    }
}

void write_default_value(const Type& type, Bytes& out) {
    if (type.id == TypeId::AggregateFunction) {
        write_empty_state(type, out);
    } else if (type.layout == Layout::bytes && type.id != TypeId::String) {
        write_default_semi_structured_value(type, out);
    } else {
        Column column(std::make_shared<const Type>(type));
        column.append_defaults(1);
        write_value(column, 0, out);
    }
}

} // namespace parts
