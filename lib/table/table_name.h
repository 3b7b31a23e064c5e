#pragma once

#include "lib/sql/create.h"

namespace parts {

struct TableName {
    std::string database, name;

    auto operator<=>(const TableName&) const = default;
    [[nodiscard]] std::string text() const { return database.empty() ? name : database + '.' + name; }
    /// Quoted where SQL needs it.
    [[nodiscard]] std::string sql() const;
};

/// What a server calls a table, from its definition and from `FoundTable::name`. A metadata file of an Atomic database
/// calls every table `_`, so either part may stay empty.
TableName name_on_server(const CreateTable& syntax, const std::string& found_name);

} // namespace parts
