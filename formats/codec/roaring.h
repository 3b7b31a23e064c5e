#pragma once

#include "formats/base/byte_reader.h"

#include <functional>

// The portable format of a 32-bit Roaring bitmap. A chunk holds the values that share their high 16 bits, as a list,
// a bitset or runs, whichever is smallest.

namespace parts {

/// Appends the bitmap of values that ascend strictly.
void write_roaring(std::span<const uint32_t> values, Bytes& out);
/// Calls `visit` with the values of each chunk. They ascend strictly, also from one chunk to the next.
void read_roaring(ByteReader& in, const std::function<void(std::span<const uint32_t>)>& visit);

} // namespace parts
