#pragma once

#include "formats/part/part.h"
#include "lib/index/mark_search.h"
#include "lib/schema/definition.h"

// What a part's own files say of its keys, in the forms that conditions judge.

namespace parts {

/// `unique_ratio` is as for `SparseIndex::of`.
SparseIndex load_sparse_index(const Part& part, const TableDefinition& table, double unique_ratio);
/// A point for each expression of the partition key.
KeyBox load_partition_point(const Part& part, const TableDefinition& table);
/// A range for each column that the partition key reads.
KeyBox load_min_max_box(const Part& part, const TableDefinition& table);

std::vector<ExprPtr> as_expressions(const std::vector<NameAndType>& columns);

} // namespace parts
