#pragma once

#include "lib/query/query.h"

namespace parts {

struct SourceColumn {
    std::string name;
    TypePtr type;       ///< Null if it is not known.
    bool listed = true; ///< Whether `*` gives it.
};
using SourceColumns = std::vector<SourceColumn>;

/// A table of these columns alone, for what is read like one.
TableDefinitionPtr table_of_columns(const SourceColumns& columns, const ExprContext& context);

/// What one source of a JOIN or a UNION is asked for.
struct SourceDemand {
    std::vector<std::string> columns;
    /// Over the made-up table, whose columns `source_name` translates.
    std::vector<ExprPtr> conjuncts;
};

/// The sources of a SELECT with JOIN as one table, and the way from a query of that table back to each source.
class JoinedTable {
public:
    /// `sources` are the columns of FROM and then of each JOIN. `select` outlives this.
    JoinedTable(const Select& select, const std::vector<SourceColumns>& sources, const ExprContext& context);

    [[nodiscard]] const QueryBase& base() const { return base_; }
    [[nodiscard]] const std::string& source_name(const std::string& column) const { return origins_.at(column).name; }
    /// For each source, its columns and the conditions that ClickHouse pushes below the joins. One that it may or may
    /// not push is opaque.
    [[nodiscard]] std::vector<SourceDemand> demands(const Query& query) const;

private:
    friend class JoinPushDown;
    struct Origin {
        size_t source = 0;
        std::string name;
    };

    void add_names(size_t source, const SourceColumn& column);
    void add_using_columns(size_t join);

    const Select& select_;
    QueryBase base_;
    std::map<std::string, Origin> origins_;
    std::set<std::string> taken_;
    std::vector<std::vector<std::pair<std::string, std::string>>> using_pairs_; ///< For each JOIN.
};

} // namespace parts
