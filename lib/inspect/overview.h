#pragma once

#include "lib/table/changes/pending_work.h"

namespace parts {

/// A part or a projection, as far as its metadata loads.
struct SeenPart {
    Part part;
    /// The first reason for which ClickHouse would call it broken, or else for which it cannot be seen.
    std::optional<Error> fault;
    /// Whether its kind, rows and marks are known.
    bool has_shape = false;
    uint64_t bytes = 0;
    std::vector<SeenPart> projections; ///< In name order.

    [[nodiscard]] bool is_broken() const { return fault && fault->kind == ErrorKind::damaged; }
    /// Null if it has none of that name.
    [[nodiscard]] const SeenPart* find_projection(std::string_view name) const;
};

struct ListedPart {
    FoundPart found;
    SeenPart seen;
    bool active = false;   ///< Also a part that the user named.
    std::string partition; ///< The partition key's value, where the definition is known; else the id.

    // Of an active part with rows.
    uint64_t deleted_rows = 0;
    uint64_t expired_rows = 0; ///< Of those that are not deleted.
    std::vector<std::string> old_codec_columns;
    /// For each of `TableOverview::indexes`; nothing where the part lacks it. Empty if not known.
    std::vector<std::optional<uint64_t>> index_bytes;

    /// Whether queries read rows from it, so that it should have every projection and index.
    [[nodiscard]] bool holds_rows() const {
        return active && !found.place.name.is_patch() && (seen.part.rows != 0 || seen.fault);
    }
};

struct PartTotals {
    uint64_t parts = 0, rows = 0, marks = 0, bytes = 0;
    void add(const SeenPart& seen);
};

/// How far one projection reaches in a table's active parts.
struct ProjectionCoverage {
    std::string name;
    std::optional<bool> declared; ///< Nothing without a definition.
    PartTotals materialized;
    std::vector<std::string> missing_from;
    std::vector<std::string> broken_in;
    bool has_where = false; ///< A part in which no row matches has no directory for it.

    /// Whether materializing it would add to it.
    [[nodiscard]] bool is_incomplete() const {
        return declared.value_or(false) && (!broken_in.empty() || (!missing_from.empty() && !has_where));
    }
};

/// The same for a declared skip index.
struct IndexCoverage {
    const SkipIndexDefinition* definition = nullptr;
    uint64_t parts = 0, bytes = 0;
    std::vector<std::string> missing_from;
};

/// The rows that the active parts store.
struct RowTotals {
    uint64_t live = 0, deleted = 0, expired = 0;
    bool expired_is_estimate = false;
    uint64_t uncounted_parts = 0; ///< Their masks or TTL columns were not read, so their rows count as live.

    [[nodiscard]] uint64_t stored() const { return live + deleted + expired; }
};

struct PartitionOverview {
    std::string id;
    std::vector<const ListedPart*> parts;
    PartTotals totals;
};

/// All that `parts inspect` says of one table.
struct TableOverview {
    TableSnapshot table;
    int64_t now = 0; ///< For the TTL, in Unix seconds.
    /// In name order: everything in a whole table, or the parts that were named.
    std::vector<ListedPart> parts;
    std::vector<ProjectionCoverage> projections; ///< The declared ones in their order, then the others.
    std::vector<IndexCoverage> indexes;
    RowTotals rows;
    std::vector<PendingWork> mutations;
    std::vector<PendingWork> patches;
    std::vector<std::pair<std::string, std::string>> intersections;

    [[nodiscard]] PartTotals active_totals() const;
    /// In name order. Without patch parts, unless the user named them.
    [[nodiscard]] std::vector<PartitionOverview> active_partitions() const;
    [[nodiscard]] uint64_t primary_index_bytes() const;
    /// Whether reading more than metadata could mean unpacking.
    [[nodiscard]] bool is_in_archive() const;
    /// The active parts with a fault of this kind.
    [[nodiscard]] uint64_t count_faults(ErrorKind kind) const;
    /// The active parts in which a projection is missing or broken.
    [[nodiscard]] std::vector<std::string> parts_lacking(std::string_view projection) const;
};

/// Never throws for damage. Leaves out the parts that a running server removes meanwhile.
TableOverview table_overview(TableSnapshot table, int64_t now);

} // namespace parts
