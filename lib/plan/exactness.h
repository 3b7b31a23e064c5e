#pragma once

#include "lib/plan/pruning/table_read.h"

#include <set>

namespace parts {

/// What could change the plan of this read and is not modelled. Empty only if every function that the query applies to
/// an indexed column, every setting and the state of every part is of a kind that is.
/// `features` are those of the whole statement; see `may_change_plan`.
std::set<std::string> inexact_causes_of(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                                        const TableRead& read, std::set<std::string> features);

} // namespace parts
