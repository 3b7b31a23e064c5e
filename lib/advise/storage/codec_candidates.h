#pragma once

#include "formats/codec/codec.h"
#include "formats/column/types/type.h"

namespace parts {

/// The chains that are worth trying on a type and that a server accepts for it without allow_suspicious_codecs, the
/// simplest and the fastest to decode first. `has_gcd` says whether the server is known to have that codec, of 23.9.
std::vector<CodecChain> codec_candidates(const Type& type, bool has_gcd);

/// The type of the values inside any Arrays and Nullables.
const Type& leaf_type(const Type& type);

} // namespace parts
