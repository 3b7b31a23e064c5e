#include "lib/query/name_resolver.h"

#include "lib/expr/function.h"
#include "lib/schema/column_matchers.h"
#include "lib/sql/parser.h"

#include <algorithm>

namespace parts {
namespace {

/// `(SELECT 1)` as its value and `(SELECT arrayJoin([1, 2]))` as its array; any other subquery as it is.
AstPtr constant_of_subquery(const AstPtr& subquery) {
    try {
        const Select inner = parse_select(subquery->text);
        const auto is_constant = [](const AstPtr& column) { return identifiers_in(*column).empty(); };
        if (!inner.table.empty() || inner.source || inner.where || !std::ranges::all_of(inner.columns, is_constant))
            return subquery;
        const AstPtr& first = inner.columns.front();
        if (inner.columns.size() > 1)
            return make_function("tuple", inner.columns);
        return first->is_call("arrayJoin") && first->arguments.size() == 1 ? first->arguments.front() : first;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused)
            throw;
        return subquery;
    }
}

/// Its right side may name a table or a WITH query.
bool is_membership(const Ast& call) {
    return call.is_call("in") || call.is_call("notIn") || call.is_call("globalIn") || call.is_call("globalNotIn");
}

} // namespace

NameResolver::NameResolver(const Select& select, const TableDefinition& table, const std::vector<NamedOutput>* source)
    : select_(select), table_(table), source_(source) {
    for (const AstList* clause : {&select.with, &select.columns, &select.group_by})
        for (const AstPtr& item : *clause)
            declare_aliases(item);
    for (const AstPtr& clause : {select.prewhere, select.where, select.having, select.qualify})
        declare_aliases(clause);
    if (source != nullptr)
        for (const NamedOutput& output : *source)
            provided_.emplace(output.name, output.expression);
    for (const AstPtr& item : select.array_join)
        declare_array_item(item);
}

void NameResolver::declare_array_item(const AstPtr& item) {
    const std::string name = item->alias.empty() ? item->text : item->alias;
    std::vector<NamedOutput> arrays;
    if (item->kind == AstKind::identifier && !is_known(item->text))
        for (const ColumnDefinition& column : table_.columns)
            if (column.name.starts_with(item->text + '.') && is_known(column.name))
                arrays.push_back({name + column.name.substr(item->text.size()), source_column(column.name)});
    if (arrays.empty())
        arrays.push_back({name, resolve(with_alias(item, ""))});
    array_names_.emplace_back();
    for (const NamedOutput& array : arrays) {
        provided_[array.name] = make_function(std::string(array_join_item), {array.expression});
        array_names_.back().push_back(array.name);
    }
}

AstList NameResolver::array_items() const {
    AstList items;
    for (const std::vector<std::string>& names : array_names_)
        if (names.size() == 1 || std::ranges::none_of(names, [&](const std::string& name) { return uses(name); }))
            items.push_back(provided_.at(names.front()));
    return items;
}

AstPtr NameResolver::resolve(const AstPtr& node) {
    if (++depth_ > 2 * max_expression_depth)
        throw Error::usage("the query's aliases nest too deeply", "simplify the query");
    count_nodes(1);
    const bool hides_alias = !node->alias.empty() && expanding_.insert(node->alias).second;
    AstPtr result = resolve_unaliased(node);
    if (hides_alias)
        expanding_.erase(node->alias);
    --depth_;
    return with_alias(result, "");
}

std::vector<NamedOutput> NameResolver::outputs() {
    std::vector<NamedOutput> result;
    for (const AstPtr& column : select_.columns) {
        if (column->kind == AstKind::asterisk)
            expand_asterisk(*column, result);
        else
            result.push_back({output_name(*column), resolve(column)});
    }
    return result;
}

void NameResolver::declare_aliases(const AstPtr& node) {
    if (!node)
        return;
    if (!node->alias.empty())
        aliases_.emplace(node->alias, node);
    for (const AstPtr& argument : node->arguments)
        declare_aliases(argument);
}

/// Aliases that each use the one before twice would otherwise grow without bound.
void NameResolver::count_nodes(size_t count) {
    constexpr size_t most_nodes = 1'000'000;
    nodes_ += count;
    if (nodes_ > most_nodes)
        throw Error::usage("the query has more than 1,000,000 nodes once its aliases are expanded",
                           "simplify the query");
}

void NameResolver::count_tree(const Ast& node) {
    count_nodes(1);
    for (const AstPtr& argument : node.arguments)
        count_tree(*argument);
}

std::string NameResolver::unqualified(const std::string& name) const {
    if (table_.find_column(name) != nullptr)
        return name;
    for (const std::string& qualifier : {select_.table_alias, select_.database + '.' + select_.table, select_.table})
        if (name.starts_with(qualifier + '.') && table_.find_column(qualifier) == nullptr)
            return name.substr(qualifier.size() + 1);
    return name;
}

std::string NameResolver::output_name(const Ast& column) const {
    if (!column.alias.empty())
        return column.alias;
    return column.kind == AstKind::identifier ? unqualified(column.text) : canonical_text(column);
}

bool NameResolver::is_known(const std::string& name) const {
    return aliases_.contains(name) || provided_.contains(name) || (source_ == nullptr && table_.scope().find(name));
}

AstPtr NameResolver::source_column(const std::string& name) {
    if (const auto found = provided_.find(name); found != provided_.end()) {
        used_.insert(name);
        count_tree(*found->second);
        return found->second;
    }
    if (source_ != nullptr)
        throw Error::usage("the subquery has no column " + name, "add it to the subquery's SELECT list");
    return make_identifier(name);
}

AstPtr NameResolver::resolve_name(const AstPtr& node) {
    if (std::ranges::find(parameters_, node->text.substr(0, node->text.find('.'))) != parameters_.end())
        return node;
    const auto is_alias = [&](const std::string& name) {
        return aliases_.contains(name) && !expanding_.contains(name);
    };
    if (is_alias(node->text))
        return resolve(aliases_.at(node->text));
    const std::string name = unqualified(node->text);
    if (is_known(name))
        return source_column(name);
    for (size_t dot = name.rfind('.'); dot != std::string::npos && dot != 0; dot = name.rfind('.', dot - 1))
        if (const std::string whole = name.substr(0, dot); is_alias(whole) || provided_.contains(whole))
            return make_function("tupleElement", {resolve(make_identifier(whole)),
                                                  make_literal(LiteralKind::string, name.substr(dot + 1))});
    // CURRENT_DATE and the like need no parentheses.
    const Function* function = find_function(name);
    return function != nullptr && (function->traits & reads_clock) != 0 ? make_function(name, {}) : source_column(name);
}

AstPtr NameResolver::resolve_unaliased(const AstPtr& node) {
    if (node->kind == AstKind::subquery)
        return constant_of_subquery(node);
    if (node->kind == AstKind::identifier)
        return resolve_name(node);
    if (node->arguments.empty())
        return node;
    const size_t outer_parameters = parameters_.size();
    if (node->kind == AstKind::lambda)
        for (const AstPtr& parameter : node->parameters)
            parameters_.push_back(parameter->text);
    AstList arguments;
    for (const AstPtr& argument : node->arguments) {
        std::vector<NamedOutput> matched;
        if (argument->kind == AstKind::asterisk)
            expand_asterisk(*argument, matched);
        else if (is_membership(*node) && arguments.size() == 1 && argument->kind == AstKind::identifier &&
                 parameters_.empty() && !is_known(unqualified(argument->text)))
            arguments.push_back(std::make_shared<const Ast>(Ast{.kind = AstKind::subquery, .text = argument->text}));
        else
            arguments.push_back(resolve(argument));
        std::ranges::transform(matched, std::back_inserter(arguments), &NamedOutput::expression);
    }
    parameters_.resize(outer_parameters);
    if (node->text == "globalIn" || node->text == "globalNotIn")
        return make_function(node->text == "globalIn" ? "in" : "notIn", std::move(arguments));
    // A CASE with one WHEN.
    if (node->text == "multiIf" && arguments.size() == 3)
        return make_function("if", std::move(arguments));
    return with_arguments(*node, std::move(arguments));
}

void NameResolver::expand_asterisk(const Ast& asterisk, std::vector<NamedOutput>& out) {
    std::vector<std::string> provided;
    if (source_ != nullptr)
        std::ranges::transform(*source_, std::back_inserter(provided), &NamedOutput::name);
    for (const auto& [name, expression] :
         source_ != nullptr ? match_columns(asterisk, provided) : match_columns(asterisk, table_))
        out.push_back(
            {name, expression->kind == AstKind::identifier ? source_column(expression->text) : resolve(expression)});
}

} // namespace parts
