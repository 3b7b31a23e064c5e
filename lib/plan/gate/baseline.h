#pragma once

#include "lib/plan/workload/planned_workload.h"

namespace parts {

/// One read of a table in an earlier run. Its plan has only what a comparison needs.
struct BaselineScan {
    std::string table;
    Plan plan;
};

struct BaselineQuery {
    std::string file, text;
    std::vector<BaselineScan> scans;
};

/// The plans of an earlier run.
struct Baseline {
    std::vector<BaselineQuery> queries;
    std::set<std::string> migrations; ///< The names of the files that it ran.
};

/// Reads the JSON that explain-projection prints.
Baseline read_baseline(const std::string& path);

/// For each query, the one that it was in the baseline, or null if it is new. A query is known by its text, else by its
/// shape, else by its position among the edited queries of its file.
std::vector<const BaselineQuery*> match_queries(const Baseline& baseline, const std::vector<PlannedQuery>& queries);

} // namespace parts
