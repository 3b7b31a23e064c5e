#pragma once

#include "lib/check/check_part.h"
#include "lib/table/snapshot.h"

#include <functional>

namespace parts {

/// A table holds no more intersecting pairs than this in its report.
constexpr size_t max_reported_intersections = 100000;

struct CheckedTable;
struct TableReport;

struct CheckOptions {
    CheckDepth depth = CheckDepth::full;
    /// If any, only the parts with these names get that depth, with those that they cover. The others get `sizes`.
    std::set<std::string> only;
    std::string client; ///< If not empty, the command through which Keeper is asked about Replicated tables.
    /// Gets each table's report, with all that is known of its parts. May be empty.
    std::function<void(const CheckedTable&, TableReport&)> on_checked;
    /// Told from any thread how many bytes are done, and of how many. May be empty, which spares measuring the parts.
    std::function<void(uint64_t done, uint64_t total)> progress;
};

struct TableReport {
    std::string name;
    std::string directory;
    std::string live_directory;              ///< Empty unless the table is a server's own.
    uint64_t parts = 0, rows = 0, bytes = 0; ///< Of the parts that were checked.
    uint64_t broken_parts = 0;
    /// Why finding no damage does not show the table sound: parts that were not seen, or an undecided finding.
    std::optional<Error> doubt;
    /// Part by part, then those about several parts.
    std::vector<Finding> findings;

    [[nodiscard]] size_t count(Severity severity) const;
    [[nodiscard]] bool has_unreadable_files() const;
};

struct CheckVerdict {
    bool has_damage = false;
    std::optional<Error> doubt; ///< Why finding no damage does not show the tables sound.
};
CheckVerdict verdict_on(const std::vector<TableReport>& reports);

/// Checks the selected parts of all tables on all threads, and then how each table's parts fit together.
std::vector<TableReport> check_tables(const std::vector<TableSnapshot>& tables, const CheckOptions& options);

} // namespace parts
