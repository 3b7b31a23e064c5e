#pragma once

#include "lib/plan/pruning/table_read.h"

namespace parts {

/// Chooses what a query reads, as ClickHouse does, and gives each projection its reason.
/// Of the causes in `inexact`, it gives only those that the choice itself has.
Plan choose_reads(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                  const TableRead& table_read);
/// Prunes the table first.
Plan choose_reads(const TableIndexes& table, const Query& query, const PlanSettings& settings);

} // namespace parts
