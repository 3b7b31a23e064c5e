#pragma once

#include "formats/part/part_writer.h"
#include "lib/schema/definition.h"

#include <functional>

namespace parts {

using Sources = std::vector<const Part*>;

/// What happens to the rows besides being ordered. Deleted rows always go.
struct RowRule {
    Engine engine = Engine::ordinary;
    bool cleanup = false; ///< Replacing: drop the winners that are marked deleted.
    /// Keep only the first of the rows that agree in these columns.
    std::vector<std::string> deduplicate_by;
    std::optional<int64_t> expire_at; ///< Apply the TTL rules at this time.
    bool expire_all = false;          ///< The table's TTL has passed for the latest row.

    /// Whether the engine's rule is one for the rows that share a sorting key.
    [[nodiscard]] bool works_by_key() const { return engine != Engine::ordinary && engine != Engine::graphite; }
    [[nodiscard]] bool combines_rows() const {
        return engine == Engine::summing || engine == Engine::aggregating || engine == Engine::coalescing;
    }
};

struct GranuleLimits {
    uint64_t rows = 8192;
    uint64_t bytes = 0; ///< 0 for granules of a fixed size.

    [[nodiscard]] uint64_t rows_for(double row_bytes) const;
};

/// Called from any thread with the number of values (rows times columns) done since the last call. It may throw.
using Advance = std::function<void(uint64_t values)>;

/// One pass over sorted sources.
struct RowMerge {
    const TableDefinition& table;
    Sources sources; ///< In block order, which breaks ties.
    RowRule rule;
    bool vertical = false;
    /// Whether the sources' blocks have the codecs that the result should have.
    bool may_copy = false;
    Advance advance;
};

/// Whether the rule needs every column of a row at once, which rules out a vertical merge.
bool needs_whole_rows(const TableDefinition& table, const RowRule& rule);
/// Whether the rule needs `merged_source_column`, which must then stay with the rows until it is applied.
bool tells_sources_apart(const RowRule& rule, const Sources& sources);
/// The columns that are read to find the order and to apply the rule. The others are only gathered.
std::vector<std::string> merging_columns(const TableDefinition& table, const Sources& sources, const RowRule& rule,
                                         const std::vector<std::string>& output);

} // namespace parts
