#pragma once

#include "lib/query/aggregate_use.h"

namespace parts {

struct SampleClause {
    long double size = 1; ///< A share of the sampling key's range, or above 1 a number of rows.
    long double offset = 0;
};

/// What a SELECT asks of its table, after ClickHouse's rewrites.
struct Query {
    Scope scope;
    std::vector<ExprPtr> part_constants; ///< See `part_constant_columns`.
    std::vector<ExprPtr> conjuncts;      ///< Of the filter.
    std::vector<std::string> columns;    ///< The stored columns that it reads.

    /// Whether an aggregation or a DISTINCT sits on the read, with only filters and expressions between.
    bool groups = false;
    bool is_distinct = false; ///< It is a DISTINCT that groups.
    std::vector<ExprPtr> keys;
    std::vector<AggregateUse> aggregates;
    bool is_trivial_count = false; ///< count() of the whole table.

    std::vector<ExprPtr> sort; ///< The terms of a sort directly above the read.
    bool sort_can_follow_key = true;
    bool final = false;
    std::optional<SampleClause> sample;
    /// Whether arrayJoin is called in the filter, or before the first aggregation, sort or limit.
    bool multiplies_rows = false;
};

/// `table` outlives the result. Throws a usage Error for an unknown column or wrong arguments.
Query bind_query(const Select& select, const TableDefinition& table, const PlanSettings& settings);
/// With all other settings at their defaults.
Query bind_query(const Select& select, const TableDefinition& table, bool final_by_setting = false,
                 bool reads_subcolumns = true);

/// The virtual columns that are the same for all rows of a part: _part, _partition_id and, in a partitioned table,
/// _partition_value.
std::vector<ExprPtr> part_constant_columns(const TableDefinition& table);

} // namespace parts
