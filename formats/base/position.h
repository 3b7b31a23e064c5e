#pragma once

#include <cstdint>

namespace parts {

/// A place in a compressed file, as a mark records it.
struct Position {
    uint64_t block = 0;  ///< The file offset of a block.
    uint64_t offset = 0; ///< Into its decompressed bytes.
    bool operator==(const Position&) const = default;
};

} // namespace parts
