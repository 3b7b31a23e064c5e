#pragma once

#include "cli/views/json_writer.h"
#include "lib/plan/workload/planned_workload.h"

// What the views of explain-projection and advise share.
namespace parts::cli {

std::optional<std::string> unless_empty(const std::string& text);
/// "line 3", with the file's name if the workload has several, and with how often a shape ran.
std::string label_of(const WorkloadQuery& query, const PlannedWorkload& workload);

void write_skipped(JsonWriter& json, const PlannedWorkload& workload);
/// A line for the total, then one for each of the first few.
std::vector<std::string> describe_skipped(const PlannedWorkload& workload);

/// A query on one line of at most `width` bytes.
std::string query_excerpt(std::string_view text, size_t width);

} // namespace parts::cli
