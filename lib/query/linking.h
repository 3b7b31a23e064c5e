#pragma once

#include "lib/query/catalog.h"
#include "lib/table/table_name.h"

#include <set>

namespace parts {

/// A statement in which every name after FROM is a table's: views and WITH queries have become subqueries, each SELECT
/// has the aliases that it inherits, and a set operation stands only in a FROM clause.
struct LinkedQuery {
    SelectPtr select;
    /// In order of appearance: those that the result's rows come from, and those in subqueries of expressions.
    std::vector<TableName> tables, inner_tables;
    std::set<std::string> identifiers, functions;
    std::vector<std::string> inexact;
};

/// `database` stands in where a name has none.
LinkedQuery link_query(const Select& select, const std::string& database, QueryCatalog& catalog,
                       const ExprContext& context);

/// `SELECT * FROM source`.
Select select_all_from(TableSource source);

} // namespace parts
