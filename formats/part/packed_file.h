#pragma once

#include "formats/storage/file.h"

namespace parts {

/// A small file inside skp_idx.packed or statistics.packed.
struct PackedMember {
    std::string name;
    uint64_t offset = 0;
    uint64_t size = 0;
};

/// Reads the index at the start of a packed file. Every member lies inside the file.
std::vector<PackedMember> read_packed_index(const ReadableFile& file);

} // namespace parts
