#pragma once

#include "lib/index/omission.h"
#include "lib/rows/merge/row_merge.h"

// The files that follow from a part's rows. They are made by reading the written columns back, so a merge,
// a projection and a salvaged part all get them in the same way.

namespace parts {

/// Calls `visit` with these columns of `part`, a bounded batch at a time.
void for_each_batch(const Part& part, const TableDefinition& table, const std::vector<NameAndType>& columns,
                    const std::function<void(const Block&)>& visit);

void write_derived(const TableDefinition& table, const WriterFactory& open, const Part& part, PartFiles& files);

/// partition.dat and the min-max files. `unchanged` are the sources if the part has exactly their rows, which
/// spares reading them; otherwise it is empty. Without `partition`, the value is computed from the first row.
void write_partition_files(const TableDefinition& table, const Part& part, std::optional<std::string> partition,
                           const Sources& unchanged, PartFiles& files);

} // namespace parts
