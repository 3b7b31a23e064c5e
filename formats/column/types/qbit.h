#pragma once

#include "formats/column/column.h"

// A QBit is an array of fixed length, stored as a Tuple of bit planes.

namespace parts {

/// Each group of `stride` elements has a plane for each bit of `element`.
struct BitPlanes {
    TypePtr element;
    uint32_t dimension = 0;
    uint32_t stride = 0;
};

inline bool is_qbit(const Type& type) {
    return type.id == TypeId::Tuple && type.name.starts_with("QBit(");
}
BitPlanes bit_planes_of(const Type& qbit);
/// Throws a usage Error for a stride that does not divide the vector into whole bytes.
TypePtr qbit_type(const BitPlanes& planes);

/// Writes the `dimension` elements of one row, back to back.
void read_qbit_row(const BitPlanes& shape, const Column& planes, size_t row, char* elements);
void append_qbit_row(const BitPlanes& shape, const char* elements, Column& planes);

/// The vectors as an Array of their elements.
Column qbit_as_array(const Column& planes);
/// The reverse. Throws a usage Error for an array of another length.
Column qbit_of_array(const Column& arrays, const TypePtr& type);

} // namespace parts
