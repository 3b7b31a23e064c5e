#pragma once

#include "formats/column/column.h"

namespace parts {

/// How a bloom_filter index spends bits for a rate of false positives.
struct BloomShape {
    size_t bits_per_row = 0;
    size_t hash_functions = 0;
    bool operator==(const BloomShape&) const = default;
};
BloomShape bloom_shape(double false_positives);

/// ClickHouse stores the hash of the value that lies under a NULL, which no query looks for.
enum class UnderNulls : uint8_t { hash, skip };

/// Appends the hash of each value of rows [begin, end), or of each item of an Array; of LowCardinality, of each key
/// that they use. A value to look for must first be cast to the type of the index's values. Refuses other composites.
void bloom_hashes(const Column& column, size_t begin, size_t end, UnderNulls nulls, Buffer<uint64_t>& out);
void bloom_add(std::span<char> filter, std::span<const uint64_t> hashes, size_t hash_functions);
bool bloom_may_contain(std::string_view filter, uint64_t hash, size_t hash_functions);

} // namespace parts
