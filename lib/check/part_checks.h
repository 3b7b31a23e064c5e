#pragma once

#include "formats/part/part.h"
#include "lib/check/finding.h"
#include "lib/schema/definition.h"

#include <functional>

// The stages of checking one part or projection. Each records what it finds and goes on.

namespace parts {

/// Sizes, and files that are missing or not listed.
void check_file_list(const Part& part, FindingLog& log);
/// Every listed file against its hashes, and the small files that nothing else parses.
void check_file_contents(const Part& part, FindingLog& log);
/// Decodes every column and holds it against its marks. Returns whether all rows could be read.
bool check_columns(const Part& part, FindingLog& log);

// These read the rows again, and so are for a part that passed `check_columns`.

/// The order of the rows, the primary index, the partition and the min-max files.
void check_keys(const Part& part, const TableDefinition& table, FindingLog& log);
void check_skip_index(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index,
                      FindingLog& log);
/// Whether `stored` holds what the projection's query gives for the parent's rows. `log` is the projection's.
void check_projection_rows(const Part& parent, const TableDefinition& table, const ProjectionDefinition& projection,
                           const Part& stored, FindingLog& log);

/// Whether the part stores each of these columns in its present type. What was derived from a column that has been
/// added or changed since cannot be derived again.
bool stores_as_declared(const Part& part, const std::vector<NameAndType>& columns);

/// Calls `body(i)` for each i below `count`: on all threads, unless the part is too small for that to pay.
void for_each_piece(const Part& part, size_t count, const std::function<void(size_t)>& body);

} // namespace parts
