#include "lib/plan/catalog/schema_catalog.h"

#include "formats/base/quoting.h"
#include "lib/query/joins.h"

namespace parts {
namespace {

/// An argument such as `currentDatabase()` names none.
std::string name_in(const Ast& argument, const std::string& otherwise) {
    return argument.kind == AstKind::function || argument.text.empty() ? otherwise : argument.text;
}

SourceColumns declared_columns(const CreateTable& syntax) {
    SourceColumns columns;
    for (const ColumnClause& column : syntax.columns) {
        columns.push_back({column.name, nullptr, column.default_kind <= DefaultKind::default_value});
        try {
            columns.back().type = column.type.empty() ? nullptr : parse_type(column.type);
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
        }
    }
    return columns;
}

} // namespace

NamedSource SchemaCatalog::source_of(const CreateTable& syntax) {
    const AstList& arguments = syntax.engine_arguments;
    if (syntax.fault)
        throw Error(*syntax.fault);
    if (syntax.engine == "View")
        return {.view = syntax.query, .database = syntax.database};
    if (const size_t dot = syntax.target.find('.'); !syntax.target.empty())
        return resolve(dot == std::string::npos ? syntax.database : syntax.target.substr(0, dot),
                       syntax.target.substr(dot + 1));
    if (syntax.engine == "Distributed" && arguments.size() >= 3) {
        NamedSource local = resolve(name_in(*arguments[1], syntax.database), arguments[2]->text);
        local.is_distributed = true;
        return local;
    }
    if (syntax.is_view && !syntax.uuid.empty())
        return resolve(syntax.database, ".inner_id." + syntax.uuid);
    if (stores_parts(syntax))
        return {.table = open(syntax), .is_merge_tree = true};
    NamedSource other{.table = table_of_columns(declared_columns(syntax), context_)};
    if (syntax.engine == "Merge" || syntax.engine == "Buffer" || syntax.engine == "Alias")
        other.inexact = "what the " + syntax.engine + " table " + syntax.name + " reads is not modelled";
    return other;
}

NamedSource SchemaCatalog::resolve(const std::string& database, const std::string& name) {
    if (database == "system" || equal_ignoring_case(database, "information_schema"))
        return {.table = table_of_columns({}, context_)};
    // A name is unknown while it is being resolved, which ends any circle of tables that stand for each other.
    const auto [entry, is_new] = resolved_.try_emplace({database, name});
    try {
        if (const std::optional<CreateTable> syntax = is_new ? find_definition(entry->first) : std::nullopt)
            entry->second = source_of(*syntax);
    } catch (const Error&) {
        resolved_.erase(entry);
        throw;
    }
    return entry->second;
}

} // namespace parts
