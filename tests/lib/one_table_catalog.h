#pragma once

#include "lib/query/statement.h"
#include "lib/sql/parser.h"

namespace parts {

/// A table t without rows, and a view `slow` of it.
struct OneTableCatalog final : QueryCatalog {
    NamedSource resolve(const std::string& /*database*/, const std::string& name) override {
        if (name == "slow")
            return {.view = "SELECT id, city FROM t WHERE ms > 500"};
        return name == "t" ? NamedSource{.table = table, .is_merge_tree = true} : NamedSource{};
    }
    void scan(const TableDefinition& /*table*/, const Query& /*query*/, const std::vector<std::string>& /*columns*/,
              const RowSink& /*sink*/) override {}

    BoundStatement bind(std::string_view sql) { return bind_statement(parse_select(sql), *this, {}); }

    TableDefinitionPtr table =
        bind_table("CREATE TABLE t (id UInt32, city String, ms UInt32, url String) ENGINE = MergeTree ORDER BY id");
};

} // namespace parts
