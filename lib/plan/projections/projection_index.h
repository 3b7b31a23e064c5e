#pragma once

#include "lib/plan/pruning/table_read.h"

namespace parts {

/// The marks that a plan reads once its projection indexes have been searched row by row, as
/// MergeTreeProjectionIndexReader does. This reads the selected rows of those projections. Nothing if they are not at
/// hand, or the filter cannot be computed on them.
std::optional<uint64_t> marks_after_projection_indexes(const TableIndexes& table, const Query& query, const Plan& plan);

} // namespace parts
