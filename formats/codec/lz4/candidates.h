#pragma once

#include "formats/codec/lz4/encoders.h"

#include <vector>

namespace parts {

/// The encoders that may do as well on a block as liblz4 has, in less time, fastest first. `packed` is liblz4's
/// result, and `item_bytes` is 0 if the block is not made of equal items.
std::vector<Lz4Encoder> candidate_encoders(const PlainBlock& block, size_t item_bytes, std::string_view packed);

} // namespace parts
