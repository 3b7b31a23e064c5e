#pragma once

#include "lib/plan/aggregate_use.h"

namespace parts {

constexpr std::string_view part_name_column = "_part";
constexpr std::string_view partition_id_column = "_partition_id";

/// The share [begin, end) of the sampling key's range that SAMPLE reads.
struct SampleWindow {
    long double begin = 0;
    long double end = 1;
    bool by_rows = false; ///< The clause gives a number of rows, so the share is not known.
};

/// What a SELECT asks of its table, after ClickHouse's rewrites.
struct Query {
    Scope scope;
    std::vector<ExprPtr> conjuncts;   ///< Of the filter.
    std::vector<std::string> columns; ///< The stored columns that it reads.

    /// Whether an aggregation or a DISTINCT sits on the read, with only filters and expressions between.
    bool groups = false;
    std::vector<ExprPtr> keys;
    std::vector<AggregateUse> aggregates;
    bool is_trivial_count = false; ///< count() of the whole table.

    std::vector<ExprPtr> sort; ///< The terms of a sort directly above the read.
    bool sort_can_follow_key = true;
    bool final = false;
    std::optional<SampleWindow> sample;
};

/// `table` outlives the result. Throws a usage Error for an unknown column or wrong arguments.
Query bind_query(const Select& select, const TableDefinition& table, bool final_by_setting = false);

/// The virtual columns that are the same for all rows of a part.
std::vector<ExprPtr> part_constant_columns();

} // namespace parts
