#pragma once

#include "lib/plan/workload/workload.h"

namespace parts {

/// The statements of system.query_log, grouped by shape, with the most frequent first. `path` is that table's
/// directory, or its rows as JSONEachRow, TSVWithNames or CSVWithNames. A query counts once, by its QueryFinish row.
Workload read_query_log(const std::string& path, const OpenOptions& options);

} // namespace parts
