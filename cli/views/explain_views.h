#pragma once

#include "lib/plan/gate/gate.h"

namespace parts::cli {

/// One query in full, and several on a line each unless `verbose` is set.
void print_plans_text(const GateReport& report, bool verbose);
/// Those of a file stand under "queries". A single plan's fields stand at the top level in any case.
void print_plans_json(const GateReport& report, bool verbose);
/// A testcase for each query, and one for each fault in the migrations that fails the gate.
void print_plans_junit(const GateReport& report);
/// For a comment on a pull request.
void print_plans_markdown(const GateReport& report);

/// What a read uses, as a phrase: "the key columns team, ts and the index by_url". Empty if it uses nothing.
std::string describe_uses(const Plan& plan);
/// A query's plan in a few words, with its marks.
std::string plan_summary(const PlannedQuery& planned, const QueryVerdict& verdict);
/// "12 queries: 11 pass, 1 fails."
std::string gate_summary(const GateReport& report);

} // namespace parts::cli
