#pragma once

#include "lib/merge/merge_table.h"

namespace parts {

struct TableOutcome {
    const TableSnapshot* table = nullptr;
    std::string output; ///< Empty in place.
    MergeResult result;
    std::optional<Error> failure;
};

using TableOutcomes = std::vector<TableOutcome>;

/// Merges one table as `merge_table` does. Of several, each gets a directory of its own below the output, one that
/// fails leaves the others to go on, and those with nothing to merge are left out. An output directory must have room
/// for all of them before the first is written.
TableOutcomes merge_tables(std::span<const TableSnapshot> tables, const MergeOptions& options);

/// All the tables' results as one.
MergeResult sum_of(const TableOutcomes& outcomes, bool names_tables);
/// Names the tables that were not merged, and has the gravest kind of their errors. Nothing if there is none.
std::optional<Error> failure_of_run(const TableOutcomes& outcomes);

} // namespace parts
