#pragma once

#include "lib/plan/pruning/table_read.h"
#include "lib/query/statement.h"

namespace parts {

/// What the plan leans on that its version of ClickHouse, or the one named by `compatibility`, is not known to have.
/// `features` are those of the whole statement.
std::vector<std::string> later_features_in(const TableIndexes& table, const QueryRead& read, const Plan& plan,
                                           const std::set<std::string>& features);

} // namespace parts
