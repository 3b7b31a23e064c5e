#pragma once

#include "lib/plan/workload.h"

namespace parts::cli {

struct ExplainedQuery {
    WorkloadQuery query;
    Plan plan;
};

void print_plans_text(const TableIndexes& table, const std::vector<ExplainedQuery>& explained, bool verbose);
/// With `listed`, under "queries". A single plan's fields stand at the top level in any case.
void print_plans_json(const TableIndexes& table, const std::vector<ExplainedQuery>& explained, bool verbose,
                      bool listed);

} // namespace parts::cli
