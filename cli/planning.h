#pragma once

#include "cli/command.h"
#include "lib/plan/workload.h"

// What explain-projection and advise share.
namespace parts::cli {

/// `options`, followed by --clickhouse-version and --memory-limit.
std::vector<Option> with_planning_options(std::vector<Option> options);
PlanOptions plan_options(const Invocation& invocation);
uint64_t what_if_memory(const Invocation& invocation);

std::unique_ptr<TableIndexes> open_planned_table(const Invocation& invocation);
/// From --query or --query-file.
std::vector<WorkloadQuery> read_workload(const Invocation& invocation);

/// A query on one line of at most `width` bytes.
std::string query_excerpt(std::string_view text, size_t width);

} // namespace parts::cli
