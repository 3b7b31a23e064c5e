#pragma once

#include "lib/plan/table_read.h"

namespace parts {

/// Chooses what a query reads, as ClickHouse does, and gives each projection its reason.
/// Leaves `inexact` and `warnings` of the plan empty.
Plan choose_reads(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                  const TableRead& table_read);

} // namespace parts
