#pragma once

#include "lib/index/filter.h"
#include "lib/query/aggregate_use.h"
#include "lib/query/flat_query.h"
#include "lib/query/tree_binder.h"

namespace parts {

struct SampleClause {
    long double size = 1; ///< A share of the sampling key's range, or above 1 a number of rows.
    long double offset = 0;
};

/// What a SELECT asks of its table, after ClickHouse's rewrites.
struct Query {
    Scope scope;
    std::shared_ptr<InexactCauses> inexact = std::make_shared<InexactCauses>(); ///< Of every filter made from it.
    std::vector<ExprPtr> part_constants;                                        ///< See `part_constant_columns`.
    std::vector<ExprPtr> conjuncts;                                             ///< Of the filter.
    std::vector<std::string> columns;                                           ///< The stored columns that it reads.
    std::vector<std::string> partly_read; ///< Those of them of which it reads only a subcolumn.

    /// Whether an aggregation or a DISTINCT sits on the read, with only filters and expressions between.
    bool groups = false;
    bool is_distinct = false; ///< It is a DISTINCT that groups.
    std::vector<ExprPtr> keys;
    std::vector<AggregateUse> aggregates;
    bool is_trivial_count = false; ///< count() of the whole table.

    std::vector<ExprPtr> sort;     ///< The terms of a sort directly above the read.
    size_t terms_in_key_order = 0; ///< How many of them, from the first, put NULL and NaN where a key does.
    bool sorts_descending = false; ///< By its first term.
    /// Whether it asks for the first rows by a column, in the form that tryOptimizeTopK looks for.
    bool is_top_k = false;
    bool final = false;
    std::optional<SampleClause> sample;
    /// Whether arrayJoin is called in the filter, or before the first aggregation, sort or limit.
    bool multiplies_rows = false;
    std::optional<uint64_t>
        limit; ///< How many of the rows that pass are wanted, where a LIMIT sits on the read or its sort.
    std::vector<std::vector<ExprPtr>> join_conditions; ///< The conjuncts of each ON.

    [[nodiscard]] Filter filter() const { return {conjuncts, scope, inexact}; }
};

/// `table` outlives the result. Throws a usage Error for an unknown column or wrong arguments.
Query bind_query(const FlatQuery& flat, const TableDefinition& table, const EmbeddedExpressions& embedded,
                 const PlanSettings& settings);

} // namespace parts
