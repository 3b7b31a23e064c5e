#pragma once

#include "lib/index/kinds/filter_lookups.h"
#include "lib/index/kinds/tokenizer.h"

// tokenbf_v1, ngrambf_v1 and sparse_grams. A payload has, for each expression, a Bloom filter of its tokens.

namespace parts {

struct TermFilter {
    TokenizerPtr tokenizer;
    uint64_t bytes = 0, hash_functions = 0, seed = 0;

    /// Both take the `city_hash64` of tokens, and a filter of `bytes`.
    void add(char* filter, std::span<const uint64_t> hashes) const;
    [[nodiscard]] bool may_contain(const char* filter, uint64_t hash) const;
};

std::unique_ptr<GranuleBuilder> make_term_builder(const TermFilter& shape, size_t columns);
std::unique_ptr<LookupCondition> make_term_condition(const TermFilter& shape, const Filter& filter,
                                                     const SkipIndexDefinition& index);

} // namespace parts
