#pragma once

#include "lib/table/definition.h"

namespace parts {

/// The function that stands for an item of an ARRAY JOIN clause.
constexpr std::string_view array_join_item = "arrayJoinItem";

/// A condition above windows or limits.
struct OuterCondition {
    AstPtr condition;
    /// The keys of each. ClickHouse moves a conjunct below one only if it can be computed from them.
    std::vector<AstList> barriers;
};

/// The layers of a query that decide its read, as one SELECT over the table's own columns: aliases, positions and
/// asterisks are resolved, and plain subqueries are merged with the query around them.
struct FlatQuery {
    AstList outputs;    ///< Those that the result depends on.
    AstList conditions; ///< PREWHERE and each WHERE, apart.
    AstList group_by;
    AstList having; ///< With the WHERE of enclosing queries, where ClickHouse pushes it down.
    std::vector<OrderItem> order_by;
    AstList other_reads; ///< From ARRAY JOIN, QUALIFY and LIMIT BY.

    bool aggregates = false; ///< It has GROUP BY or an aggregate function.
    std::string group_modifier;
    bool with_totals = false, distinct = false, limited = false, has_window = false, array_joined = false;
    bool through_subquery = false;
    bool final = false;
    AstPtr sample, sample_offset;
    std::vector<OuterCondition> outer_conditions;
};

/// Throws a usage Error for a name that a subquery does not provide.
FlatQuery flatten_query(const Select& select, const TableDefinition& table);

/// The SETTINGS of a query and of its subqueries, outermost first.
std::vector<Setting> settings_of(const Select& select);

} // namespace parts
