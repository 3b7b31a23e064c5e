#include "lib/schema/binding.h"

#include <fmt/core.h>
#include <unordered_set>

namespace parts {
namespace {

SkipIndexDefinition bind_index_clause(const IndexClause& clause, const TableDefinition& table,
                                      const AliasMap& aliases) {
    SkipIndexDefinition index{.name = clause.name,
                              .type = clause.type,
                              .arguments = clause.arguments,
                              .granularity = clause.granularity.value_or(1),
                              .context = table.context};
    if (index.granularity == 0)
        throw Error::usage(fmt::format("index {} has a granularity of 0", clause.name));
    AstList syntax;
    std::vector<ExprPtr> expressions;
    for (const AstPtr& expression : clause.expressions) {
        syntax.push_back(expand_aliases(expression, aliases));
        expressions.push_back(bind_leniently(*syntax.back(), table.scope()));
    }
    index.key = make_key(std::move(syntax), std::move(expressions));
    return index;
}

bool gets_implicit_minmax(const Type& type, const TableSettings& settings) {
    if (type.is_number())
        return settings.add_minmax_index_for_numeric_columns;
    if (type.id == TypeId::String)
        return settings.add_minmax_index_for_string_columns;
    return type.id >= TypeId::Date && type.id <= TypeId::Time64 && settings.add_minmax_index_for_temporal_columns;
}

/// The stored columns, and the ALIAS columns that are more than another name, in the order declared.
std::vector<NameAndType> implicit_minmax_candidates(const TableDefinition& table) {
    std::vector<NameAndType> candidates;
    for (const ColumnClause& clause : table.syntax.columns) {
        if (const ColumnDefinition* column = table.find_column(clause.name))
            candidates.push_back({column->name, column->type});
        else if (clause.default_kind == DefaultKind::alias && clause.default_expression->kind != AstKind::identifier)
            candidates.push_back({clause.name, table.aliases.at(clause.name)->type});
    }
    if (table.syntax.columns.empty()) {
        for (const ColumnDefinition& column : table.columns)
            candidates.push_back({column.name, column.type});
    }
    return candidates;
}

} // namespace

SkipIndexDefinition bind_skip_index(const TableDefinition& table, const IndexClause& clause) {
    return bind_index_clause(clause, table, alias_columns(table.syntax));
}

void bind_skip_indexes(TableDefinition& table) {
    const AliasMap aliases = alias_columns(table.syntax);
    std::unordered_set<std::string> names, with_minmax;
    for (const IndexClause& clause : table.syntax.indexes) {
        if (!names.insert(clause.name).second)
            throw Error::usage(fmt::format("index {} is declared twice", clause.name));
        table.indexes.push_back(bind_index_clause(clause, table, aliases));
        if (clause.type == "minmax" && !clause.expressions.empty())
            with_minmax.insert(canonical_text(*clause.expressions.front()));
    }
    for (const auto& [name, type] : implicit_minmax_candidates(table)) {
        const IndexClause clause{"auto_minmax_index_" + name, {make_identifier(name)}, "minmax"};
        if (!type || !gets_implicit_minmax(*type, table.settings) || with_minmax.contains(name) ||
            names.contains(clause.name))
            continue;
        table.indexes.push_back(bind_index_clause(clause, table, aliases));
        table.indexes.back().implicit = true;
    }
}

} // namespace parts
