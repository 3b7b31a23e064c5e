#pragma once

#include "lib/query/query.h"

namespace parts {

/// What a name after FROM stands for. With neither a table nor a view, the name is not known.
struct NamedSource {
    /// Of a table outside the MergeTree family, only the columns, which may be unknown too.
    TableDefinitionPtr table;
    bool is_merge_tree = false;
    bool is_distributed = false; ///< The name is a Distributed table's, and `table` is the local one.
    std::string view;            ///< The text of its SELECT.
    std::string database;        ///< For the names in a view.
    std::string inexact;         ///< Why reads through this name are not seen.

    [[nodiscard]] bool is_known() const { return table || !view.empty(); }
};

using RowSink = std::function<void(const Block&)>;

/// The tables and views that a query can name.
class QueryCatalog {
public:
    virtual ~QueryCatalog() = default;

    /// `database` is empty for the default one.
    virtual NamedSource resolve(const std::string& database, const std::string& name) = 0;
    /// Feeds these columns of every row that may pass the query's filter. Refuses if the rows are unavailable.
    virtual void scan(const TableDefinition& table, const Query& query, const std::vector<std::string>& columns,
                      const RowSink& sink) = 0;
};

} // namespace parts
