#pragma once

#include "lib/advise/advice.h"

namespace parts::cli {

struct AdviceReport {
    const PlannedWorkload& workload;
    const std::vector<PlannedQuery>& queries;
    Advice advice;
};

void print_advice_json(const AdviceReport& report);
/// A script that a client can run.
void print_advice_text(const AdviceReport& report);

} // namespace parts::cli
