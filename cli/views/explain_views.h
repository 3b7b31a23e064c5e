#pragma once

#include "lib/plan/workload/workload.h"

namespace parts::cli {

struct Explanation {
    Workload workload;
    std::vector<PlannedQuery> queries;
    bool verbose = false;
    bool strict = false;

    /// Why the query makes the command exit 1; empty if it does not.
    [[nodiscard]] std::string dissatisfaction(const PlannedQuery& planned) const;
};

std::string_view stage_name(ReadStage stage);

void print_plans_text(const Explanation& explanation);
/// Those of a file stand under "queries". A single plan's fields stand at the top level in any case.
void print_plans_json(const Explanation& explanation);

} // namespace parts::cli
