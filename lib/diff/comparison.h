#pragma once

#include "lib/diff/digest.h"
#include "lib/table/snapshot.h"

#include <array>

namespace parts {

using TablePair = std::array<const TableSnapshot*, 2>;

struct DiffOptions {
    std::vector<std::string> columns;    ///< Empty for all.
    std::vector<std::string> partitions; ///< Ids. Empty for all.
    bool as_stored = false;              ///< Do not apply the engine's rule first.
};

/// How two tables are compared. It follows from their definitions, or without one from a first part.
struct ComparisonPlan {
    std::vector<ComparedColumn> columns;
    /// Columns that only one table has, or whose types have no value in common.
    std::vector<std::string> mismatched;
    /// For a table without a definition: the columns that each of its parts must have.
    std::array<std::vector<NameAndType>, 2> stored;
    bool by_partition = true; ///< Otherwise the partition keys differ, and ids mean nothing across the tables.
    bool merged = false;      ///< Each partition is compared as a merge of all its parts would leave it.
    /// Why stored rows that differ may yet come to the same.
    std::optional<Error> why_not_merged;
    std::vector<std::string> notices;
};

ComparisonPlan plan_comparison(TablePair tables, const DiffOptions& options);

} // namespace parts
