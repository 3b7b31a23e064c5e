#pragma once

#include "lib/build/part_recipe.h"

namespace parts {

/// What the sources' ttl.txt files say together about the table's rules.
struct SourceTtl {
    TtlInfo ranges;
    bool is_complete = true; ///< Every source has an entry for every rule.

    /// If the rules are to be applied, an entry that the rows contradict does not count.
    SourceTtl(const TableDefinition& table, const Sources& sources, std::optional<int64_t> applied_at);

    /// Whether a rule that changes rows may apply to any at this time.
    [[nodiscard]] bool is_due(int64_t now) const;
    /// Whether the table's own rule has passed for the latest row.
    [[nodiscard]] bool has_all_expired(int64_t now) const;
    /// The codec of a RECOMPRESS rule that has passed for every row.
    [[nodiscard]] const CodecChain* recompression(const TableDefinition& table, int64_t now) const;
};

/// ttl.txt. There is none if a rule cannot be computed: a server then works the ranges out itself.
void add_ttl_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks);

} // namespace parts
