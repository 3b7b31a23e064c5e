#pragma once

#include "lib/query/joins.h"
#include "lib/query/linking.h"

namespace parts {

/// When ClickHouse does a read.
enum class ReadStage : uint8_t {
    main,
    set,     ///< It fills the set of an IN as the query runs.
    advance, ///< It gives a scalar, or a set that an index or PREWHERE needs, while the query is planned.
};

/// One read of a MergeTree table.
struct QueryRead {
    TableDefinitionPtr table;
    FlatQuery flat;
    std::shared_ptr<const EmbeddedExpressions> embedded;
    PlanSettings settings;
    Query query;
    ReadStage stage = ReadStage::main;
    bool is_joined = false;            ///< A JOIN above it may add a filter as the query runs.
    bool is_sorted_above_join = false; ///< ORDER BY and LIMIT above an outer join may be pushed down to it.

    /// For the same table under another definition, or for other settings.
    [[nodiscard]] Query bound_with(const TableDefinition& definition, const PlanSettings& other) const {
        return bind_query(flat, definition, *embedded, other);
    }
};

struct BoundStatement {
    std::vector<QueryRead> reads; ///< Those of the main stage first.
    /// The functions that it calls, and "JOIN", "UNION" and "subquery" if it has one.
    std::set<std::string> features;
    std::vector<std::string> inexact;  ///< What could change the reads and is not modelled.
    std::vector<std::string> warnings; ///< What was assumed about names.
    std::vector<std::string> unknown_tables;
};

struct StatementOptions {
    ClickHouseVersion version = version_26_10;
    std::vector<Setting> settings; ///< Override the query's own.
    std::string database;          ///< For names without one.
    ExprContext context;
    /// What an unknown name stands for in a query that does not otherwise read this table. May be null.
    TableDefinitionPtr fallback;
};

/// Finds every read of a query, with the filters that ClickHouse pushes down to it, and computes the subqueries that
/// those filters hold. Throws a usage Error for a query that does not fit its tables.
BoundStatement bind_statement(const Select& select, QueryCatalog& catalog, const StatementOptions& options);

struct DescribedStatement {
    SourceColumns columns;
    std::vector<std::string> unknown_tables;
};

/// The columns of a query's result. Throws as `bind_statement` does.
DescribedStatement describe_statement(const Select& select, QueryCatalog& catalog, const StatementOptions& options);

} // namespace parts
