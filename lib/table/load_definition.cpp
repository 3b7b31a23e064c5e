#include "lib/table/load_definition.h"

#include "lib/sql/parser.h"
#include "lib/table/discovery.h"

#include <algorithm>
#include <fmt/core.h>
#include <functional>
#include <unordered_set>

namespace parts {
namespace {

CreateTable choose_statement(const std::string& text, const FoundTable& table) {
    std::vector<CreateTable> statements = parse_create_tables(text);
    const auto stores_parts = [](const CreateTable& statement) { return statement.engine.ends_with("MergeTree"); };
    if (std::ranges::any_of(statements, stores_parts))
        std::erase_if(statements, std::not_fn(stores_parts));
    if (statements.size() <= 1)
        return statements.empty() ? parse_create_table(text) : std::move(statements.front());
    const std::string bare_name = table.name.substr(table.name.find('.') + 1);
    std::erase_if(statements, [&](const CreateTable& statement) {
        const bool both_qualified = !statement.database.empty() && bare_name != table.name;
        return both_qualified ? statement.database + "." + statement.name != table.name : statement.name != bare_name;
    });
    if (statements.size() != 1)
        throw Error::usage(fmt::format("the file defines several tables, and not exactly one named {}", table.name),
                           "give a file with this table's CREATE statement alone");
    return std::move(statements.front());
}

/// A definition does not record the flatten_nested setting under which it was created; the parts do.
bool stores_nested_whole(const CreateTable& syntax, const FoundTable& table) {
    std::unordered_set<std::string> nested;
    for (const ColumnClause& column : syntax.columns) {
        if (column.type.starts_with("Nested"))
            nested.insert(column.name);
    }
    if (nested.empty())
        return false;
    for (const PartPlace& place : table.selected_places()) {
        const LenientPart loaded = load_part_leniently(place);
        for (const NameAndType& column : *loaded.part.columns) {
            if (nested.contains(column.name.substr(0, column.name.find('.'))))
                return nested.contains(column.name);
        }
    }
    // A server writes the members of a flattened Nested as columns of their own.
    return !syntax.uuid.empty();
}

} // namespace

TableDefinitionPtr load_definition(const FoundTable& table, const StoredFile& file, const BindOptions& options) try {
    CreateTable syntax = choose_statement(file.read(), table);
    if (stores_nested_whole(syntax, table))
        syntax.settings.push_back({"flatten_nested", "0"});
    return bind_table(std::move(syntax), options);
} catch (const Error& error) {
    throw error.in(file.path);
}

} // namespace parts
