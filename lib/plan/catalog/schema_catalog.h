#pragma once

#include "lib/query/catalog.h"
#include "lib/table/table_name.h"

namespace parts {

inline bool stores_parts(const CreateTable& syntax) {
    return syntax.engine.ends_with("MergeTree");
}

/// Follows a name through views' targets and Distributed tables to what holds its rows.
class SchemaCatalog : public QueryCatalog {
public:
    NamedSource resolve(const std::string& database, const std::string& name) override;

protected:
    /// With its database and its name filled in.
    virtual std::optional<CreateTable> find_definition(const TableName& name) = 0;
    /// For a table of the MergeTree family.
    virtual TableDefinitionPtr open(const CreateTable& syntax) = 0;

    ExprContext context_;
    std::map<TableName, NamedSource> resolved_;

private:
    NamedSource source_of(const CreateTable& syntax);
};

} // namespace parts
