#include "formats/column/types/qbit.h"

#include "formats/base/text_scanner.h"

#include <fmt/core.h>

// Must agree with ClickHouse's SerializationQBit.

namespace parts {
namespace {

constexpr uint64_t max_bit_planes = 1 << 16;

/// Calls `visit(plane, its byte, that byte's bit, the elements' byte, that byte's bit)` for every bit of a vector.
/// Planes run from the sign bit down, and the first elements lie in a plane's last byte.
template <class Visit>
void for_each_vector_bit(const BitPlanes& shape, Visit visit) {
    const size_t width = shape.element->width;
    const size_t bits = width * 8;
    const size_t last_byte = (shape.stride - 1) / 8;
    for (size_t element = 0; element < shape.dimension; ++element) {
        const size_t first_plane = element / shape.stride * bits;
        const size_t place = element % shape.stride;
        for (size_t bit = 0; bit < bits; ++bit)
            visit(first_plane + bits - 1 - bit, last_byte - place / 8, place % 8, element * width + bit / 8, bit % 8);
    }
}

void copy_bit(char from, size_t from_bit, char& to, size_t to_bit) {
    to = static_cast<char>(to | ((from >> from_bit) & 1) << to_bit);
}

} // namespace

BitPlanes bit_planes_of(const Type& qbit) {
    TextScanner name(qbit.name);
    name.until('(');
    BitPlanes planes{.element = parse_type(name.until(','))};
    const size_t groups = qbit.children.size() / (planes.element->width * 8);
    name.expect(" ");
    planes.dimension = static_cast<uint32_t>(name.number_until(groups == 1 ? ')' : ','));
    planes.stride = static_cast<uint32_t>(planes.dimension / groups);
    return planes;
}

TypePtr qbit_type(const BitPlanes& planes) {
    const auto& [element, dimension, stride] = planes;
    if (!element->is_float() && element->id != TypeId::Int8)
        throw Error::refused("the type QBit(" + element->name + ") is not supported");
    if (dimension == 0 || stride == 0 || dimension % stride != 0 || (stride != dimension && stride % 8 != 0))
        throw Error::usage("a QBit needs a dimension above 0, and a stride that divides it and is a multiple of 8");
    const uint64_t count = element->width * 8 * (dimension / stride);
    if (count > max_bit_planes)
        throw Error::refused(fmt::format("a QBit has {} bit planes, above the limit of {}", count, max_bit_planes));
    Type type = *tuple_type(std::vector<TypePtr>(count, fixed_string_type((size_t{stride} + 7) / 8)));
    type.name = fmt::format("QBit({}, {}{})", element->name, dimension,
                            stride == dimension ? "" : ", " + std::to_string(stride));
    return std::make_shared<const Type>(std::move(type));
}

void read_qbit_row(const BitPlanes& shape, const Column& planes, size_t row, char* elements) {
    const size_t start = row * planes.type->inner()->width;
    std::memset(elements, 0, shape.dimension * shape.element->width);
    for_each_vector_bit(shape, [&](size_t plane, size_t byte, size_t bit, size_t element_byte, size_t element_bit) {
        copy_bit(planes.children[plane].data[start + byte], bit, elements[element_byte], element_bit);
    });
}

void append_qbit_row(const BitPlanes& shape, const char* elements, Column& planes) {
    const size_t start = planes.children[0].data.size();
    planes.append_defaults(1);
    for_each_vector_bit(shape, [&](size_t plane, size_t byte, size_t bit, size_t element_byte, size_t element_bit) {
        copy_bit(elements[element_byte], element_bit, planes.children[plane].data[start + byte], bit);
    });
}

Column qbit_as_array(const Column& planes) {
    const BitPlanes shape = bit_planes_of(*planes.type);
    Column arrays(array_type(shape.element));
    for (size_t row = 0; row < planes.size(); ++row) {
        read_qbit_row(shape, planes, row, arrays.children[0].data.extend(shape.dimension * shape.element->width));
        arrays.offsets.push_back(arrays.offsets.back() + shape.dimension);
    }
    return arrays;
}

Column qbit_of_array(const Column& arrays, const TypePtr& type) {
    const BitPlanes shape = bit_planes_of(*type);
    Column planes(type);
    for (size_t row = 0; row < arrays.size(); ++row) {
        if (const uint64_t length = arrays.offsets[row + 1] - arrays.offsets[row]; length != shape.dimension)
            throw Error::usage(fmt::format("an array of {} elements is no {}", length, type->name));
        append_qbit_row(shape, arrays.children[0].bytes_at(arrays.offsets[row]).data(), planes);
    }
    return planes;
}

} // namespace parts
