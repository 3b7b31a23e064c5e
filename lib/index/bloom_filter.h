#pragma once

#include "lib/schema/definition.h"

namespace parts {

/// How a bloom_filter index spends bits for a rate of false positives.
struct BloomShape {
    size_t bits_per_row = 0;
    size_t hash_functions = 0;
    bool operator==(const BloomShape&) const = default;
};
BloomShape bloom_shape(double false_positives);

/// Appends the hash that a bloom_filter index gives each value of rows [begin, end), or each item of an Array.
/// A value to look for must first be cast to the type of the index's values. Refuses other composite types.
void bloom_hashes(const Column& column, size_t begin, size_t end, Buffer<uint64_t>& out);
void bloom_add(std::span<char> filter, uint64_t hash, size_t hash_functions);
bool bloom_may_contain(std::string_view filter, uint64_t hash, size_t hash_functions);

/// The tokens of a tokenbf_v1 index, or the n-grams of an ngrambf_v1 index, as views into `text`.
void split_terms(const SkipIndexDefinition& index, std::string_view text, std::vector<std::string_view>& out);
/// Both take one token or n-gram, and a filter of `index.filter_bytes`.
void term_add(const SkipIndexDefinition& index, std::span<char> filter, std::string_view term);
bool term_may_be_present(const SkipIndexDefinition& index, std::string_view filter, std::string_view term);

} // namespace parts
