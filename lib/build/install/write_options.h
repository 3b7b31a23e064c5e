#pragma once

#include "lib/build/strategy.h"
#include "lib/table/snapshot.h"

namespace parts {

/// What merge, materialize and salvage have in common.
struct WriteOptions {
    std::string output; ///< Empty to write into the table's own directory.
    bool sync = true;
    bool dry_run = false;
    /// Called often, from any thread. If it throws, the command cleans up and passes the exception on.
    std::function<void(std::string_view part, uint64_t done, uint64_t total)> progress;
};

/// The directory that gets the new parts. Refuses one in which they would do harm.
std::string output_directory(const FoundTable& found, const TableDefinition& table, const WriteOptions& options);

/// `parts` are in name order.
std::vector<Sources> by_partition(const std::vector<Part>& parts);

/// Refuses sources that do not hold the table's current rows: with a mutation pending, or a patch part unapplied.
void require_current(const FoundTable& found, const Sources& sources);

/// Refuses a definition whose keys do not fit the files of `source`.
void require_matching_keys(const TableDefinition& table, const Part& source);

} // namespace parts
