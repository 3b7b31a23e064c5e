#pragma once

#include "lib/plan/catalog/planned_tables.h"
#include "lib/plan/plan.h"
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
    std::optional<uint64_t> marks, base_marks, marks_read;
    std::optional<PlanFailure> failure;
    std::vector<std::string> inexact, warnings; ///< Of the statement and of all scans.

    [[nodiscard]] const TableIndexes& table() const { return *scans[lead].table; }
};

struct PlanDetail {
    bool compares_versions = false; ///< No version was named, so a plan that 26.7 would not follow gets a warning.
    bool finds_remedies = true;
};

/// What a ClickHouse server with an empty query condition cache would read for a statement that is bound to `tables`.
/// Throws a usage Error if it reads none of them.
QueryPlan plan_statement(const PlannedTables& tables, const BoundStatement& statement, PlanDetail detail);

} // namespace parts
