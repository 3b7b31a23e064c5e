#pragma once

#include "lib/check/check_part.h"
#include "lib/table/snapshot.h"

#include <functional>

namespace parts {

/// A table holds no more intersecting pairs than this in its report.
constexpr size_t max_reported_intersections = 100000;

struct CheckOptions {
    CheckDepth depth = CheckDepth::full;
    /// Told from any thread how many bytes are done, and of how many. May be empty, which spares measuring the parts.
    std::function<void(uint64_t done, uint64_t total)> progress;
};

struct TableReport {
    std::string name;
    std::string directory;
    std::string data_root;                   ///< Empty unless the table is a server's own copy.
    uint64_t parts = 0, rows = 0, bytes = 0; ///< Of the parts that were checked.
    uint64_t broken_parts = 0;
    uint64_t closed_parts = 0;         ///< Those of them that could not even be opened, for no fault of theirs.
    std::optional<Error> out_of_reach; ///< A disk that is known to hold parts of the table.
    /// Part by part, then those about several parts. Their repairs are to be done in this order.
    std::vector<Finding> findings;

    [[nodiscard]] size_t count(Severity severity) const;
    [[nodiscard]] bool has_unreadable_files() const;
};

/// Checks the selected parts of all tables on all threads, and then how each table's parts fit together.
std::vector<TableReport> check_tables(const std::vector<TableSnapshot>& tables, const CheckOptions& options);

} // namespace parts
