#pragma once

#include "cli/options/command.h"
#include "lib/plan/workload/planned_workload.h"

// What explain-projection and advise share.
namespace parts::cli {

Option query_log_format_option();
/// `options`, followed by those that both commands take.
std::vector<Option> with_planning_options(std::vector<Option> options);
PlanOptions plan_options(const Invocation& invocation, const PlannedTables& tables);
uint64_t what_if_memory(const Invocation& invocation);

PlannedTables open_planned_tables(const Invocation& invocation);
void print_schema_faults(const Schema& schema, bool are_failures);
/// `sources` are those of --query, --query-file and --query-log that the command has.
Workload read_workload(const Invocation& invocation, const std::vector<std::string>& sources);

} // namespace parts::cli
