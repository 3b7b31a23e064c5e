#include "lib/query/subcolumn_reads.h"

#include "lib/index/expr_shapes.h"
#include "lib/query/call_rewrites.h"

#include <algorithm>
#include <set>

// Agrees with FunctionToSubcolumnsPass.

namespace parts {
namespace {

/// The subcolumn that answers `function` of these arguments; empty if there is none.
std::string subcolumn_for(std::string_view function, const std::vector<ExprPtr>& arguments) {
    if (arguments.empty() || arguments.front()->kind != ExprKind::column)
        return {};
    const Type& type = *arguments.front()->type;
    if (function == "isNull" || function == "isNotNull" || function == "count")
        return type.id == TypeId::Nullable ? "null" : "";
    if (function == "empty" || function == "notEmpty" || function == "length")
        return type.id == TypeId::String || type.id == TypeId::Array || type.id == TypeId::Map ? "size" : "";
    if (function == "mapKeys" || function == "mapContainsKey" || function == "mapValues")
        return function == "mapValues" ? "values" : "keys";
    if (arguments.size() != 2 || !is_constant(arguments[1]))
        return {};
    if (function == "arrayElement" && type.id == TypeId::Map) {
        // A positive literal is unsigned, and so names no key of a signed type.
        const bool is_key = type.inner()->children[0]->is_signed_integer() == arguments[1]->type->is_signed_integer();
        return is_key ? "key_" + arguments[1]->name : "";
    }
    if (function != "tupleElement" || type.id != TypeId::Tuple || type.child_names.empty())
        return function == "getSubcolumn" ? constant_text(arguments[1]).value_or("") : "";
    const auto position = constant_number(arguments[1]);
    return position ? type.child_names.at(static_cast<size_t>(*position) - 1)
                    : constant_text(arguments[1]).value_or("");
}

/// Adds the columns that `function` of these arguments reads whole.
void add_whole_reads(std::string_view function, const std::vector<ExprPtr>& arguments, std::set<std::string>& out) {
    for (size_t i = subcolumn_for(function, arguments).empty() ? 0 : 1; i < arguments.size(); ++i) {
        if (arguments[i]->kind == ExprKind::column)
            out.insert(arguments[i]->name);
        add_whole_reads(arguments[i]->function, arguments[i]->arguments, out);
    }
}

/// Adds the columns that an index's expression names, other than through a subcolumn.
void add_indexed_columns(const ExprPtr& expr, std::set<std::string>& out) {
    if (expr->kind == ExprKind::column)
        out.insert(expr->name);
    if (!expr->is_call("getSubcolumn"))
        for (const ExprPtr& argument : expr->arguments)
            add_indexed_columns(argument, out);
}

class SubcolumnRewriter {
public:
    SubcolumnRewriter(const Query& query, const std::vector<ExprPtr>& other_reads, const TableDefinition& table)
        : scope_(query.scope) {
        for (const auto& expressions : {other_reads, query.conjuncts, query.keys})
            add_whole_reads({}, expressions, whole_);
        for (const AggregateUse& use : query.aggregates)
            add_whole_reads(use.function, use.arguments, whole_);
        std::vector<const KeyDefinition*> keys{&table.primary_key, &table.partition_key};
        for (const SkipIndexDefinition& index : table.indexes)
            keys.push_back(&index.key);
        for (const ExprPtr& column : query.part_constants)
            indexed_.insert(column->name);
        for (const KeyDefinition* key : keys)
            for (const ExprPtr& expr : key->expressions)
                add_indexed_columns(expr, indexed_);
    }

    /// The first `in_filter` expressions stand in the table's own filter.
    void rewrite(std::vector<ExprPtr>& expressions, size_t in_filter = 0) const {
        for (size_t i = 0; i < expressions.size(); ++i)
            expressions[i] = rewrite_calls(expressions[i], scope_,
                                           [&](const ExprPtr& call) { return rewritten(call, i < in_filter); });
    }

    [[nodiscard]] bool splits(const std::string& column) const {
        return !whole_.contains(column) && !indexed_.contains(column);
    }

    /// The arguments with the column under its subcolumn's name, if that is what `function` reads.
    [[nodiscard]] std::vector<ExprPtr> renamed(std::string_view function, std::vector<ExprPtr> arguments) const {
        const std::string subcolumn = subcolumn_for(function, arguments);
        if (!subcolumn.empty() && splits(arguments[0]->name))
            arguments[0] = column_expr(arguments[0]->name + '.' + subcolumn, arguments[0]->type);
        return arguments;
    }

private:
    [[nodiscard]] ExprPtr rewritten(const ExprPtr& call, bool in_filter) const {
        const std::string subcolumn = subcolumn_for(call->function, call->arguments);
        if (subcolumn.empty() || call->is_call("getSubcolumn"))
            return call;
        const ExprPtr& column = call->arguments.front();
        // A filter takes one element by itself even where the whole column is read elsewhere.
        const bool takes_element = in_filter || !whole_.contains(column->name);
        if (call->is_call("tupleElement") && takes_element && !indexed_.contains(column->name))
            return call_expr("getSubcolumn", {column, text_constant(subcolumn)}, scope_);
        if (call->is_call("arrayElement") && takes_element) {
            // No key matches it any more, but Bloom filters of the map's keys or values still see the lookup.
            Expr lookup = *call;
            lookup.name += " as a subcolumn";
            return std::make_shared<const Expr>(std::move(lookup));
        }
        const std::vector<ExprPtr> arguments = renamed(call->function, call->arguments);
        return arguments == call->arguments ? call : call_expr(call->function, arguments, scope_);
    }

    const Scope& scope_;
    std::set<std::string> whole_, indexed_;
};

} // namespace

void hide_subcolumn_reads(Query& query, const std::vector<ExprPtr>& other_reads, const TableDefinition& table,
                          size_t own_conjuncts) {
    if (query.final)
        return;
    const SubcolumnRewriter rewriter(query, other_reads, table);
    rewriter.rewrite(query.conjuncts, own_conjuncts);
    std::ranges::copy_if(query.columns, std::back_inserter(query.partly_read),
                         [&](const std::string& name) { return rewriter.splits(name); });
    rewriter.rewrite(query.keys);
    rewriter.rewrite(query.sort);
    for (AggregateUse& use : query.aggregates) {
        rewriter.rewrite(use.arguments);
        use.arguments = rewriter.renamed(use.function, use.arguments);
    }
}

} // namespace parts
