#pragma once

#include "lib/query/catalog.h"

namespace parts {

/// Calls the sink with these columns of a query's base.
using RowFeed = std::function<void(const std::vector<std::string>& columns, const RowSink& sink)>;

/// The type of each column of the result; null where it cannot be told.
std::vector<TypePtr> result_types(const FlatQuery& flat, TreeBinder& binder);

/// Runs a query that no other encloses, for a subquery's value. Refuses what it cannot compute, a result that depends
/// on the order of reading, and one of more than a million rows.
std::vector<Column> select_rows(const FlatQuery& flat, TreeBinder& binder, const RowFeed& feed);

} // namespace parts
