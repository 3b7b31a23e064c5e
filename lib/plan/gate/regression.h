#pragma once

#include "lib/plan/gate/baseline.h"

namespace parts {

/// How a query has got worse than in the baseline, with the migration that did it where that can be told. Empty if it
/// has not. With data on both sides the marks decide, and otherwise the keys, indexes and projections that it uses.
std::string regression_of(const QueryPlan& plan, const BaselineQuery& earlier, double tolerance_percent,
                          const Schema& schema, const Baseline& baseline);

/// The marks that the query read of all its tables. Nothing if one of them had no data.
std::optional<uint64_t> marks_of(const BaselineQuery& earlier);

} // namespace parts
