#include "lib/query/name_resolver.h"

#include "lib/expr/function.h"
#include "lib/query/aggregate_use.h"
#include "lib/query/linking.h"
#include "lib/query/tree_binder.h"
#include "lib/query/windows.h"
#include "lib/schema/column_matchers.h"

#include <algorithm>

// Agrees with QueryAnalyzer's resolution of identifiers.

namespace parts {
namespace {

/// The body of a function that WITH defines, over these arguments.
AstPtr applied_lambda(const Ast& lambda, const AstList& arguments) {
    AliasMap values;
    for (size_t i = 0; i < arguments.size(); ++i)
        values[lambda.parameters[i]->text] = arguments[i];
    return expand_aliases(lambda.arguments.front(), values);
}

} // namespace

bool is_membership(const Ast& call) {
    return call.arguments.size() == 2 &&
           (call.is_call("in") || call.is_call("notIn") || call.is_call("globalIn") || call.is_call("globalNotIn"));
}

bool is_clock_function(const std::string& name) {
    const Function* function = find_function(name);
    return function != nullptr && (function->traits & reads_clock) != 0;
}

NameResolver::NameResolver(const Select& select, const TableDefinition& table, const std::vector<NamedOutput>* source,
                           const SubqueryResolver& subqueries)
    : select_(select), table_(table), source_(source), subqueries_(subqueries) {
    for (const AstList* clause : {&select.with, &select.columns, &select.group_by, &select.limit_by})
        for (const AstPtr& item : *clause)
            declare_aliases(item);
    for (const AstPtr& clause : {select.prewhere, select.where, select.having, select.qualify})
        declare_aliases(clause);
    for (const OrderItem& item : select.order_by)
        declare_aliases(item.expression);
    for (const Join& join : select.joins)
        declare_aliases(join.on);
    if (source != nullptr)
        for (const NamedOutput& output : *source)
            provided_.emplace(output.name, output.expression);
    for (auto inherited = select.inherited.rbegin(); inherited != select.inherited.rend(); ++inherited)
        if (!is_known((*inherited)->alias))
            declare_aliases(*inherited);
    for (const AstPtr& item : select.array_join)
        declare_array_item(item);
}

void NameResolver::declare_array_item(const AstPtr& item) {
    const std::string name = item->alias.empty() ? unqualified(item->text) : item->alias;
    std::vector<NamedOutput> arrays;
    const std::string nested = unqualified(item->text);
    if (item->kind == AstKind::identifier && !is_known(nested))
        for (const std::string& column : source_names(false))
            if (column.starts_with(nested + '.'))
                arrays.push_back({name + column.substr(nested.size()), source_column(column)});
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

AstList NameResolver::resolve_all(const AstList& items) {
    std::vector<NamedOutput> resolved;
    for (const AstPtr& item : items) {
        if (item->kind == AstKind::asterisk)
            expand_asterisk(*item, resolved);
        else
            resolved.push_back({.expression = resolve(item)});
    }
    AstList expressions;
    std::ranges::transform(resolved, std::back_inserter(expressions), &NamedOutput::expression);
    return expressions;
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
    if (node)
        collect_aliases(node, aliases_);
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
    if (table_.find_column(name) != nullptr || provided_.contains(name))
        return name;
    const TableSource& from = select_.from;
    for (const std::string& qualifier : {from.alias, from.database + '.' + from.name, from.name})
        if (name.starts_with(qualifier + '.') && table_.find_column(qualifier) == nullptr)
            return name.substr(qualifier.size() + 1);
    return name;
}

std::string NameResolver::output_name(const Ast& column) const {
    if (!column.alias.empty())
        return column.alias;
    if (column.kind != AstKind::identifier)
        return canonical_text(column);
    // In a JOIN, `a.x` is called x unless x means another source's column.
    const auto qualified = provided_.find(column.text);
    const auto bare = provided_.find(column.text.substr(column.text.find('.') + 1));
    const bool same = qualified != provided_.end() && bare != provided_.end() && bare->second == qualified->second;
    return same && !select_.joins.empty() ? bare->first : unqualified(column.text);
}

bool NameResolver::is_known(const std::string& name) const {
    return aliases_.contains(name) || provided_.contains(name) || (source_ == nullptr && table_.scope().find(name));
}

std::vector<std::string> NameResolver::source_names(bool only_listed, const std::string& qualifier) const {
    std::vector<std::string> names;
    if (source_ == nullptr)
        std::ranges::transform(table_.columns, std::back_inserter(names), &ColumnDefinition::name);
    else
        for (const NamedOutput& output : *source_)
            if ((output.listed || !only_listed) &&
                (qualifier.empty() || select_.joins.empty() || output.qualifier == qualifier))
                names.push_back(output.name);
    return names;
}

AstPtr NameResolver::source_column(const std::string& name) {
    if (const auto found = provided_.find(name); found != provided_.end()) {
        used_.insert(name);
        count_tree(*found->second);
        AstList windows;
        collect_windows(found->second, windows);
        return parameters_.empty() && windows.empty() && !contains_aggregate(found->second) ? seal(found->second)
                                                                                            : found->second;
    }
    if (source_ != nullptr)
        throw Error::usage(
            (select_.joins.empty() ? "the subquery has no column " : "no side of the JOIN has a column ") + name,
            "check its spelling, and the SELECT list that should give it");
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
    for (size_t dot = name.rfind('.'); dot != std::string::npos && dot != 0; dot = name.rfind('.', dot - 1)) {
        const std::string head = name.substr(0, dot);
        if (!is_alias(head) && !provided_.contains(head))
            continue;
        const AstPtr whole = resolve(make_identifier(head));
        if (whole->kind == AstKind::identifier && !select_.joins.empty())
            return make_identifier(whole->text + name.substr(dot));
        return make_function("tupleElement", {whole, make_literal(LiteralKind::string, name.substr(dot + 1))});
    }
    return is_clock_function(name) ? make_function(name, {}) : source_column(name);
}

/// The right side of IN.
AstPtr NameResolver::resolve_members(const AstPtr& node) {
    if (node->kind != AstKind::identifier)
        return node->query ? subqueries_(node->query, SubqueryUse::set) : resolve(node);
    if (const auto alias = aliases_.find(node->text); alias != aliases_.end() && alias->second->query)
        return subqueries_(alias->second->query, SubqueryUse::set);
    const std::string name = unqualified(node->text);
    const size_t dot = name.find('.');
    if (!parameters_.empty() || is_known(name) || is_known(name.substr(0, dot)))
        return resolve(node);
    const TableSource table{.database = dot == std::string::npos ? select_.from.database : name.substr(0, dot),
                            .name = name.substr(dot + 1)};
    return subqueries_(std::make_shared<const Select>(select_all_from(table)), SubqueryUse::set);
}

AstPtr NameResolver::resolve_unaliased(const AstPtr& node) {
    if (node->query)
        return subqueries_(node->query, SubqueryUse::scalar);
    if (node->is_call("exists") && node->arguments.size() == 1 && node->arguments[0]->query)
        return subqueries_(node->arguments[0]->query, SubqueryUse::exists);
    if (node->is_call("getSubcolumn") && node->arguments.size() == 2 &&
        node->arguments[0]->kind == AstKind::identifier && node->arguments[1]->literal == LiteralKind::string)
        return resolve_name(make_identifier(node->arguments[0]->text + '.' + node->arguments[1]->text));
    if (node->kind == AstKind::identifier)
        return resolve_name(node);
    if (node->arguments.empty())
        return node;
    if (const auto named = aliases_.find(node->text);
        named != aliases_.end() && named->second->kind == AstKind::lambda &&
        named->second->parameters.size() == node->arguments.size() && !expanding_.contains(node->text))
        return resolve(with_alias(applied_lambda(*named->second, node->arguments), node->text));
    const size_t outer_parameters = parameters_.size();
    if (node->kind == AstKind::lambda)
        for (const AstPtr& parameter : node->parameters)
            parameters_.push_back(parameter->text);
    AstList arguments = is_membership(*node) ? AstList{resolve(node->arguments[0]), resolve_members(node->arguments[1])}
                                             : resolve_all(node->arguments);
    parameters_.resize(outer_parameters);
    if (node->text == "globalIn" || node->text == "globalNotIn")
        return make_function(node->text == "globalIn" ? "in" : "notIn", std::move(arguments));
    // A CASE with one WHEN.
    if (node->text == "multiIf" && arguments.size() == 3)
        return make_function("if", std::move(arguments));
    if (node->kind == AstKind::function && !node->parameters.empty() && !node->is_call("over"))
        return make_function(node->text, std::move(arguments), resolve_all(node->parameters));
    return with_arguments(*node, std::move(arguments));
}

void NameResolver::expand_asterisk(const Ast& asterisk, std::vector<NamedOutput>& out) {
    if (!asterisk.qualifier.empty() && is_known(asterisk.qualifier)) {
        out.push_back({asterisk.qualifier, resolve(make_identifier(asterisk.qualifier))});
        return;
    }
    for (const auto& [name, expression] : source_ != nullptr
                                              ? match_columns(asterisk, source_names(true, asterisk.qualifier))
                                              : match_columns(asterisk, table_))
        out.push_back(
            {name, expression->kind == AstKind::identifier ? source_column(expression->text) : resolve(expression)});
}

} // namespace parts
