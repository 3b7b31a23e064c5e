#pragma once

#include "lib/plan/catalog/schema.h"
#include "lib/plan/catalog/schema_catalog.h"
#include "lib/plan/catalog/table_indexes.h"
#include "lib/table/server_tables.h"

namespace parts {

/// The tables that queries are planned on. The migrations define a table where they name it, and the stored tables give
/// the parts. Each is opened when a query first names it.
class PlannedTables final : public SchemaCatalog {
public:
    /// `path` leads to a table, a server's tables or a snapshot. It may be empty, and so may the schema's paths.
    PlannedTables(const std::string& path, const SchemaSource& schema, const OpenOptions& options);
    PlannedTables(ServerTables stored, const SchemaSource& schema, const OpenOptions& options);

    /// The table that the totals are for: the one that the path leads to, or the only one there is. May be null.
    [[nodiscard]] const TableIndexes* home() const { return home_; }
    /// Puts a what-if copy in the place of `original`, and makes it the home.
    void replace(const TableIndexes& original, TableIndexes table);
    /// For names without one. Empty if it is not known.
    [[nodiscard]] const std::string& database() const { return home_name_.database; }
    [[nodiscard]] const ExprContext& context() const { return context_; }
    [[nodiscard]] const Schema& schema() const { return schema_; }
    /// For a table that `resolve` gave.
    [[nodiscard]] const TableIndexes& indexes_of(const TableDefinition& table) const;

    NamedSource resolve(const std::string& database, const std::string& name) override;
    void scan(const TableDefinition& table, const Query& query, const std::vector<std::string>& columns,
              const RowSink& sink) override;

private:
    void open_given_table(bool trusts_schema);
    void open_only_table();
    [[nodiscard]] const ServerTable* find_stored(const TableName& name) const;
    [[nodiscard]] std::optional<CreateTable> stored_definition(const TableName& name) const;
    /// The stored table that holds the rows of a table or a materialized view. Null if there is none.
    [[nodiscard]] const ServerTable* stored_parts(const TableName& name) const;
    TableIndexes load(const CreateTable& syntax);
    TableIndexes& add(TableIndexes table, const TableName& name);

    std::optional<CreateTable> find_definition(const TableName& name) override;
    TableDefinitionPtr open(const CreateTable& syntax) override;

    BindOptions bind_;
    ServerTables stored_;
    Schema schema_;
    std::list<TableIndexes> tables_;
    std::map<TableName, const TableIndexes*> opened_;
    const TableIndexes* home_ = nullptr;
    TableName home_name_;
};

} // namespace parts
