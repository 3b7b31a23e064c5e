#pragma once

#include "lib/plan/plan.h"
#include "lib/plan/planned_tables.h"
#include "lib/query/statement.h"

namespace parts {

struct Scan {
    const TableIndexes* table = nullptr;
    ReadStage stage = ReadStage::main;
    Plan plan;
};

/// The plan of a whole query. Its totals are those of one table: the given one if it is read, else the first.
/// As in EXPLAIN, they leave out the reads that are done in advance.
struct QueryPlan {
    std::vector<Scan> scans; ///< At least one.
    size_t lead = 0;         ///< The scan of that table that gives `chosen`, else its first.
    std::optional<std::string> chosen;
    std::optional<uint64_t> marks, base_marks;
    std::optional<PlanFailure> failure;
    std::vector<std::string> inexact, warnings, contradictions; ///< Of the statement and of all scans.

    [[nodiscard]] const TableIndexes& table() const { return *scans[lead].table; }
};

/// What ClickHouse would read for a statement that is bound to `tables`. Throws a usage Error if it reads none of them.
QueryPlan plan_statement(const PlannedTables& tables, const BoundStatement& statement);

/// What a server with default settings reads. It applies skip indexes only after it has chosen among projections.
/// Gives neither doubts nor warnings.
Plan plan_on_default_server(const TableIndexes& table, const Query& query, PlanSettings settings);

} // namespace parts
