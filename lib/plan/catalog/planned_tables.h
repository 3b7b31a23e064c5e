#pragma once

#include "lib/plan/catalog/table_indexes.h"
#include "lib/query/catalog.h"

#include <list>

namespace parts {

/// The table that the user gave, and those beside it in its data root or in the schema file. The others are opened when
/// a query first names them.
class PlannedTables final : public QueryCatalog {
public:
    /// Without a snapshot, the schema file is all there is.
    PlannedTables(const TableSnapshot* given, OpenOptions options);

    /// Null if there is no snapshot and the schema file has several tables.
    [[nodiscard]] const TableIndexes* home() const { return home_; }
    /// Puts a what-if copy in its place.
    void replace_home(TableIndexes table);
    [[nodiscard]] const std::string& database() const { return database_; }
    [[nodiscard]] const ExprContext& context() const { return options_.bind.context; }
    /// For a table that `resolve` gave.
    [[nodiscard]] const TableIndexes& indexes_of(const TableDefinition& table) const;

    NamedSource resolve(const std::string& database, const std::string& name) override;
    void scan(const TableDefinition& table, const Query& query, const std::vector<std::string>& columns,
              const RowSink& sink) override;

private:
    [[nodiscard]] bool is_home(const std::string& database, const std::string& name) const;
    const std::vector<CreateTable>& schema();
    std::optional<CreateTable> find_definition(const std::string& database, const std::string& name);
    NamedSource source_of(const CreateTable& syntax);
    const TableIndexes& open(const CreateTable& syntax);

    OpenOptions options_;
    std::string data_root_, metadata_directory_;
    std::string database_, name_;
    std::optional<std::vector<CreateTable>> schema_;
    std::list<TableIndexes> tables_;
    const TableIndexes* home_ = nullptr;
    std::map<std::pair<std::string, std::string>, NamedSource> resolved_;
};

/// Feeds these columns of the rows in some marks of a part, without the deleted ones.
void read_rows(const Part& part, const TableDefinition& table, const MarkRanges& ranges,
               const std::vector<std::string>& columns, const RowSink& sink);

} // namespace parts
