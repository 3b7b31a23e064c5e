#pragma once

#include "lib/merge/merge_table.h"
#include "lib/table/changes/pending.h"

namespace parts {

/// Cuts the sources of one partition into runs of adjacent parts, each of which becomes one part. The parts of a run
/// wait for the same mutation, or the server would apply it to rows that came after it, and their sizes add up to no
/// more than the limit. A part over the limit is in no run.
std::vector<Sources> cut_into_runs(const Sources& partition, const TableChanges& changes, const MergeOptions& options);

} // namespace parts
