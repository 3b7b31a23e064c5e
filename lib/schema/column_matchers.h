#pragma once

#include "lib/schema/definition.h"

namespace parts {

struct MatchedColumn {
    std::string name;
    AstPtr expression; ///< The column's name, unless REPLACE or APPLY changed it.
};

/// What `*` or COLUMNS(...), with its EXCEPT, REPLACE and APPLY, stands for among `names`.
std::vector<MatchedColumn> match_columns(const Ast& matcher, const std::vector<std::string>& names);
/// The same among a table's columns, of which `*` leaves out the MATERIALIZED ones.
std::vector<MatchedColumn> match_columns(const Ast& matcher, const TableDefinition& table);

} // namespace parts
