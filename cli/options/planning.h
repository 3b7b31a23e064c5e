#pragma once

#include "cli/options/command.h"
#include "cli/views/json_writer.h"
#include "lib/plan/workload/workload.h"

// What explain-projection and advise share.
namespace parts::cli {

/// `options`, followed by those that both commands take.
std::vector<Option> with_planning_options(std::vector<Option> options);
PlanOptions plan_options(const Invocation& invocation, const PlannedTables& tables);
uint64_t what_if_memory(const Invocation& invocation);

PlannedTables open_planned_tables(const Invocation& invocation);
/// `sources` are those of --query, --query-file and --query-log that the command has.
Workload read_workload(const Invocation& invocation, const std::vector<std::string>& sources);

void write_skipped(JsonWriter& json, const Workload& workload);
/// A line for the total, then one for each of the first few.
std::vector<std::string> describe_skipped(const Workload& workload);

/// A query on one line of at most `width` bytes.
std::string query_excerpt(std::string_view text, size_t width);

} // namespace parts::cli
