#pragma once

#include "lib/sql/ast.h"

#include <set>

// ClickHouse's query settings that `PlanSettings` does not model: which cannot change a plan, and when the others can.
// A name that is in neither class may change any plan.
namespace parts {

bool is_harmless_setting(std::string_view name);
/// Whether the name is in either class, or is modelled.
bool is_query_setting(std::string_view name);

/// Whether a setting that is not harmless can change a plan with these features, which are:
///
/// | feature                     | the plan has                                                  |
/// |-----------------------------|---------------------------------------------------------------|
/// | JOIN, UNION, FINAL, subquery, aggregation | that construct                                  |
/// | a function's name           | a call of it                                                  |
/// | an index's type, projection | a table with one                                              |
/// | indexed                     | a filter on a column that some index reads                    |
/// | time                        | a filter with a DateTime in it                                |
/// | mutation, deleted           | a part with a pending mutation, or with deleted rows          |
bool may_change_plan(const Setting& setting, const std::set<std::string>& features);

} // namespace parts
