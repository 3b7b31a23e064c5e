#pragma once

#include "lib/diff/comparison.h"

namespace parts {

enum class Sameness : uint8_t { same, different, unknown };

struct PartitionDiff {
    std::string id; ///< "all" where the tables are compared whole.
    Sameness sameness = Sameness::unknown;
    std::array<std::optional<uint64_t>, 2> rows; ///< Of each table, if all could be read.
    bool merged = false;                         ///< The rows are those that a merge would leave.
    /// Those that account for a difference between as many rows. None if only their combinations differ.
    std::vector<std::string> columns;
    std::optional<Error> why_unknown;
};

struct TableDiff {
    std::vector<PartitionDiff> partitions; ///< By id.
    std::vector<std::string> notices;

    /// One partition that differs settles it, whatever is unknown of the others.
    [[nodiscard]] Sameness sameness() const;
};

/// Whether two tables hold the same rows, in any order and any parts. Every row is read: equal checksums would not
/// show that the files still match them. A fault in a part makes only its partition unknown.
TableDiff diff_tables(TablePair tables, const DiffOptions& options,
                      const std::function<void(uint64_t parts_done, uint64_t parts)>& progress);

} // namespace parts
