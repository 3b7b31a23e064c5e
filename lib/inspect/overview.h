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

    /// Whether queries read rows from it, so that it should have every projection.
    [[nodiscard]] bool needs_projections() const {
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
};

/// All that `parts inspect` says of one table. Only metadata is read for it.
struct TableOverview {
    TableSnapshot table; ///< Without its `parts`.
    /// In name order: everything in a whole table, or the parts that were named.
    std::vector<ListedPart> parts;
    std::vector<ProjectionCoverage> projections; ///< The declared ones in their order, then the others.
    std::vector<PendingWork> mutations;
    std::vector<PendingWork> patches;
    std::vector<std::pair<std::string, std::string>> intersections;

    [[nodiscard]] PartTotals active_totals() const;
    /// The active parts with a fault of this kind.
    [[nodiscard]] uint64_t count_faults(ErrorKind kind) const;
    /// The active parts in which a projection is missing or broken.
    [[nodiscard]] std::vector<std::string> parts_lacking(std::string_view projection) const;
};

/// Never throws for damage. Leaves out the parts that a running server removes meanwhile.
TableOverview survey_table(TableSnapshot table);

} // namespace parts
