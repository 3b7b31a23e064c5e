#pragma once

#include "lib/advise/proposals.h"
#include "lib/advise/read_cost.h"
#include "lib/plan/workload/planned_workload.h"

namespace parts {

/// What one change does for one run of a query.
struct QuerySaving {
    size_t query = 0; ///< A position in the workload.
    ReadCost before, after;
};

struct AdvisedChange {
    ChangeKind kind = ChangeKind::projection;
    std::string name;
    std::string add_statement, materialize_statement;
    uint64_t bytes_added = 0; ///< An estimate.
    /// Over all runs of all queries, given the changes ranked above this one.
    uint64_t bytes_saved = 0;
    int64_t marks_saved = 0;
    std::vector<QuerySaving> queries; ///< Those whose cost changes.
    /// The indexes that follow it and without which it saves nothing. The savings of them all stand with the last.
    std::vector<std::string> needs;
};

struct Advice {
    std::vector<std::string> tables;
    std::vector<std::string> preparations; ///< Statements that must run first.
    std::vector<AdvisedChange> changes;    ///< Most bytes saved for each byte added first.
    /// For each query, its reads of those tables: as they are, and with all of the advice.
    std::vector<ReadCost> before, after;
    std::vector<std::string> notes;
};

struct AdviceOptions {
    uint64_t memory_limit = 0;
    size_t most_projections = 3;
    size_t most_indexes = 5;
};

/// Tries projections and skip indexes derived from the queries by what-if, and keeps those that pay best on a server
/// with default settings and make no query read more. It does so for the home table, or else for each that is read.
Advice advise(const PlannedTables& tables, const std::vector<PlannedQuery>& workload, const AdviceOptions& options);

} // namespace parts
