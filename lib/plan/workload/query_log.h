#pragma once

#include "lib/plan/workload/workload.h"
#include "lib/table/snapshot.h"

namespace parts {

/// The statements of system.query_log, grouped by shape, with the most frequent first and a sample of each. A query
/// counts once, by its QueryFinish row. `path` is that table's directory, or a file or a pipe with its rows, which is
/// read as a stream. `format` is JSONEachRow, TSVWithNames or CSVWithNames; if it is empty, the file's name says which.
Workload read_query_log(const std::string& path, const std::string& format, const OpenOptions& options);

} // namespace parts
