#pragma once

#include "formats/base/byte_reader.h"

#include <algorithm>
#include <functional>
#include <vector>

// The portable format of a 32-bit Roaring bitmap. A chunk holds the values that share their high 16 bits, as a list,
// a bitset or runs, whichever is smallest.

namespace parts {

constexpr size_t roaring_max_list = 4096;
constexpr size_t roaring_bitset_bytes = 8192;

/// What precedes the chunks says this of each.
struct RoaringChunk {
    uint16_t key = 0;
    size_t values = 0;
    size_t runs = 0; ///< 0 unless it is stored as runs. Reading does not tell the number, and gives 1.

    /// Picks the smallest form for values that lie in so many runs.
    static RoaringChunk of(uint16_t key, size_t values, size_t runs) {
        return {key, values, 2 + 4 * runs < std::min(2 * values, roaring_bitset_bytes) ? runs : 0};
    }
};

void write_roaring_head(std::span<const RoaringChunk> chunks, Bytes& out);
/// The keys ascend strictly.
std::vector<RoaringChunk> read_roaring_head(ByteReader& in);

/// Appends the bitmap of values that ascend strictly.
void write_roaring(std::span<const uint32_t> values, Bytes& out);
/// Calls `visit` with the values of each chunk. They ascend strictly, also from one chunk to the next.
void read_roaring(ByteReader& in, const std::function<void(std::span<const uint32_t>)>& visit);

} // namespace parts
