#pragma once

#include "formats/base/byte_reader.h"
#include "formats/column/types/type.h"

#include <functional>

// All that the column formats need of the functions in aggregate/, which builds on them and defines these.

namespace parts {

/// Consumes one stored state of an AggregateFunction type. Making it refuses a function that is not supported.
using StateSkipper = std::function<void(ByteReader& in)>;
StateSkipper state_skipper(const Type& type);

void write_empty_state(const Type& type, Bytes& out);

} // namespace parts
