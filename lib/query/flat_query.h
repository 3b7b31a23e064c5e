#pragma once

#include "lib/query/name_resolver.h"

#include <span>

namespace parts {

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
    bool has_prewhere = false;
    /// The ORDER BY of a subquery, which ClickHouse drops where it cannot show in the result.
    std::vector<OrderItem> source_order;
    /// How many of the conditions stand in the SELECT that names the table, and what that SELECT passes on.
    size_t own_conditions = 0;
    AstList source_outputs;
    AstList join_conditions; ///< The ON of each JOIN, or null.
    AstPtr limit, offset;
    bool limit_follows_sort = false; ///< Neither LIMIT BY nor WITH TIES comes between the two.

    std::vector<NamedOutput> result; ///< The columns of the outermost SELECT.
    bool enclosed = false;           ///< Further queries lie around this one, and do not bear on its read.
};

/// The operands of AND, through any nesting of it; else the condition alone.
AstList ast_conjuncts(const AstPtr& condition);

/// What the innermost SELECT reads. A JOIN or a set operation is a table made up for it, with `columns` for its names.
struct QueryBase {
    TableDefinitionPtr table;
    std::optional<std::vector<NamedOutput>> columns;
};

/// Each of `layers` reads the next, and the last reads `base`. Throws a usage Error for a name that a subquery does not
/// provide.
FlatQuery flatten_query(std::span<const Select* const> layers, const QueryBase& base,
                        const SubqueryResolver& subqueries);

} // namespace parts
