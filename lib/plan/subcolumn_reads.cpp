#include "lib/plan/subcolumn_reads.h"

#include "lib/plan/filter_rewrites.h"

#include <set>

namespace parts {
namespace {

/// The subcolumn that answers `function` of this argument; empty if there is none.
std::string_view subcolumn_for(std::string_view function, const std::vector<ExprPtr>& arguments) {
    if (arguments.size() != 1 || arguments.front()->kind != ExprKind::column)
        return {};
    const TypeId id = arguments.front()->type->id;
    if (function == "isNull" || function == "isNotNull" || function == "count")
        return id == TypeId::Nullable ? ".null" : "";
    if (function == "empty" || function == "notEmpty" || function == "length")
        return id == TypeId::String || id == TypeId::Array || id == TypeId::Map ? ".size" : "";
    return {};
}

/// Adds the columns that `function` of these arguments reads whole.
void add_whole_reads(std::string_view function, const std::vector<ExprPtr>& arguments, std::set<std::string>& out) {
    if (!subcolumn_for(function, arguments).empty())
        return;
    for (const ExprPtr& argument : arguments) {
        if (argument->kind == ExprKind::column)
            out.insert(argument->name);
        add_whole_reads(argument->function, argument->arguments, out);
    }
}

} // namespace

void hide_subcolumn_reads(Query& query, const std::vector<ExprPtr>& other_reads, const TableDefinition& table) {
    if (query.final)
        return;
    std::set<std::string> whole;
    for (const auto& expressions : {other_reads, query.conjuncts, query.keys})
        add_whole_reads({}, expressions, whole);
    for (const AggregateUse& use : query.aggregates)
        add_whole_reads(use.function, use.arguments, whole);
    std::vector<const KeyDefinition*> keys{&table.primary_key, &table.partition_key};
    for (const SkipIndexDefinition& index : table.indexes)
        keys.push_back(&index.key);
    for (const KeyDefinition* key : keys)
        for (const NameAndType& column : key->columns)
            whole.insert(column.name);

    const auto renamed = [&](std::string_view function, const std::vector<ExprPtr>& arguments) -> std::vector<ExprPtr> {
        const std::string_view subcolumn = subcolumn_for(function, arguments);
        if (subcolumn.empty() || whole.contains(arguments.front()->name))
            return arguments;
        return {column_expr(arguments.front()->name + std::string(subcolumn), arguments.front()->type)};
    };
    const auto hide_in = [&](std::vector<ExprPtr>& expressions) {
        for (ExprPtr& expr : expressions)
            expr = rewrite_calls(expr, query.scope, [&](const ExprPtr& call) {
                const std::vector<ExprPtr> arguments = renamed(call->function, call->arguments);
                return arguments == call->arguments ? call : call_expr(call->function, arguments, query.scope);
            });
    };
    for (auto* expressions : {&query.conjuncts, &query.keys, &query.sort})
        hide_in(*expressions);
    for (AggregateUse& use : query.aggregates) {
        hide_in(use.arguments);
        use.arguments = renamed(use.function, use.arguments);
    }
}

} // namespace parts
