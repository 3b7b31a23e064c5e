#pragma once

#include "formats/base/hash.h"

// The hashes that only SQL functions use, each with a seed of zero.

namespace parts {

uint32_t murmur2_32(std::string_view bytes);
uint64_t murmur2_64(std::string_view bytes);
uint32_t murmur3_32(std::string_view bytes);
Hash128 murmur3_128(std::string_view bytes);
uint64_t farm_fingerprint64(std::string_view bytes);
uint64_t farm_fingerprint64(uint64_t low, uint64_t high);
Hash128 md5(std::string_view bytes);
uint32_t crc32_of(std::string_view bytes);

} // namespace parts
