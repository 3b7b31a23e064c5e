#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/types/type.h"

namespace parts {

/// ClickHouse's binary encoding of a type, which precedes every Dynamic value.
void write_binary_type(const Type& type, Bytes& out);
/// Throws a damaged Error, or refuses a type that is not supported.
TypePtr read_binary_type(ByteReader& in);

} // namespace parts
