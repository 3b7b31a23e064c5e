#include "lib/plan/flat_query.h"

#include "lib/plan/aggregate_use.h"
#include "lib/plan/windows.h"
#include "lib/sql/parser.h"
#include "lib/table/column_matchers.h"

#include <algorithm>
#include <map>
#include <set>

namespace parts {
namespace {

struct NamedOutput {
    std::string name;
    AstPtr expression;
};

/// A query as the one around it sees it.
struct QueryLayer {
    FlatQuery flat;
    std::vector<NamedOutput> visible;
    bool sealed = false; ///< Queries further out no longer bear on the read.
    /// The keys of LIMIT BY, and none for LIMIT.
    std::vector<AstList> limits;
};

AstList windows_of(const FlatQuery& flat) {
    AstList windows;
    for (const AstList* clause : {&flat.outputs, &flat.other_reads})
        for (const AstPtr& item : *clause)
            collect_windows(item, windows);
    for (const OrderItem& item : flat.order_by)
        collect_windows(item.expression, windows);
    return windows;
}

/// Gives the layer a condition that stands above it.
void push_down(const AstPtr& condition, QueryLayer& layer) {
    std::vector<AstList> barriers = layer.limits;
    for (const AstPtr& window : windows_of(layer.flat))
        barriers.push_back(partition_keys(*window));
    if (barriers.empty())
        layer.flat.having.push_back(condition);
    else
        layer.flat.outer_conditions.push_back({condition, std::move(barriers)});
}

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

/// Replaces the names in one SELECT by expressions over the table's columns.
class NameResolver {
public:
    NameResolver(const Select& select, const TableDefinition& table, const QueryLayer* source)
        : select_(select), table_(table), source_(source) {
        for (const AstList* clause : {&select.with, &select.columns, &select.group_by})
            for (const AstPtr& item : *clause)
                declare_aliases(item);
        for (const AstPtr& clause : {select.prewhere, select.where, select.having, select.qualify})
            declare_aliases(clause);
        if (source != nullptr)
            for (const NamedOutput& output : source->visible)
                provided_.emplace(output.name, output.expression);
        for (const AstPtr& item : select.array_join) {
            array_items_.push_back(make_function(std::string(array_join_item), {resolve(with_alias(item, ""))}));
            provided_[item->alias.empty() ? item->text : item->alias] = array_items_.back();
        }
    }

    [[nodiscard]] const AstList& array_items() const { return array_items_; }
    [[nodiscard]] bool uses(const std::string& source_column) const { return used_.contains(source_column); }

    AstPtr resolve(const AstPtr& node) {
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

    std::vector<NamedOutput> outputs() {
        std::vector<NamedOutput> result;
        for (const AstPtr& column : select_.columns) {
            if (column->kind == AstKind::asterisk)
                expand_asterisk(*column, result);
            else
                result.push_back({output_name(*column), resolve(column)});
        }
        return result;
    }

private:
    void declare_aliases(const AstPtr& node) {
        if (!node)
            return;
        if (!node->alias.empty())
            aliases_.emplace(node->alias, node);
        for (const AstPtr& argument : node->arguments)
            declare_aliases(argument);
    }

    /// Aliases that each use the one before twice would otherwise grow without bound.
    void count_nodes(size_t count) {
        constexpr size_t most_nodes = 1'000'000;
        nodes_ += count;
        if (nodes_ > most_nodes)
            throw Error::usage("the query has more than 1,000,000 nodes once its aliases are expanded",
                               "simplify the query");
    }

    void count_tree(const Ast& node) {
        count_nodes(1);
        for (const AstPtr& argument : node.arguments)
            count_tree(*argument);
    }

    [[nodiscard]] std::string unqualified(const std::string& name) const {
        if (table_.find_column(name) != nullptr)
            return name;
        for (const std::string& qualifier :
             {select_.table_alias, select_.database + '.' + select_.table, select_.table})
            if (name.starts_with(qualifier + '.') && table_.find_column(qualifier) == nullptr)
                return name.substr(qualifier.size() + 1);
        return name;
    }

    [[nodiscard]] std::string output_name(const Ast& column) const {
        if (!column.alias.empty())
            return column.alias;
        return column.kind == AstKind::identifier ? unqualified(column.text) : canonical_text(column);
    }

    AstPtr source_column(const std::string& name) {
        if (const auto found = provided_.find(name); found != provided_.end()) {
            used_.insert(name);
            count_tree(*found->second);
            return found->second;
        }
        if (source_ != nullptr)
            throw Error::usage("the subquery has no column " + name, "add it to the subquery's SELECT list");
        return make_identifier(name);
    }

    AstPtr resolve_unaliased(const AstPtr& node) {
        if (node->kind == AstKind::subquery)
            return constant_of_subquery(node);
        if (node->kind == AstKind::identifier) {
            if (std::ranges::find(parameters_, node->text.substr(0, node->text.find('.'))) != parameters_.end())
                return node;
            const auto alias = aliases_.find(node->text);
            if (alias != aliases_.end() && !expanding_.contains(node->text))
                return resolve(alias->second);
            return source_column(unqualified(node->text));
        }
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

    void expand_asterisk(const Ast& asterisk, std::vector<NamedOutput>& out) {
        std::vector<std::string> provided;
        if (source_ != nullptr)
            std::ranges::transform(source_->visible, std::back_inserter(provided), &NamedOutput::name);
        for (const auto& [name, expression] :
             source_ != nullptr ? match_columns(asterisk, provided) : match_columns(asterisk, table_))
            out.push_back({name, expression->kind == AstKind::identifier ? source_column(expression->text)
                                                                         : resolve(expression)});
    }

    const Select& select_;
    const TableDefinition& table_;
    const QueryLayer* source_;
    std::map<std::string, AstPtr> aliases_, provided_;
    std::set<std::string> expanding_, used_;
    std::vector<std::string> parameters_;
    AstList array_items_;
    size_t nodes_ = 0, depth_ = 0;
};

/// An item of GROUP BY or ORDER BY, which may be a position in the SELECT list.
AstPtr resolve_key(const AstPtr& item, const AstList& outputs, NameResolver& names) {
    if (item->kind != AstKind::literal || item->literal != LiteralKind::integer)
        return names.resolve(item);
    const uint64_t position = item->text.starts_with('-') ? 0 : std::stoull(item->text);
    if (position == 0 || position > outputs.size())
        throw Error::usage("the SELECT list has no position " + item->text, "count its columns from 1");
    return outputs[position - 1];
}

void resolve_keys(const Select& select, NameResolver& names, FlatQuery& flat) {
    for (const AstPtr& key : select.group_by)
        for (const AstPtr& element : tuple_elements(key))
            flat.group_by.push_back(resolve_key(element, flat.outputs, names));
    if (select.group_by_all)
        std::ranges::remove_copy_if(flat.outputs, std::back_inserter(flat.group_by), contains_aggregate);
    for (const OrderItem& item : select.order_by) {
        const bool all = item.expression->kind == AstKind::identifier && item.expression->text == "ALL";
        for (const AstPtr& key : all ? flat.outputs : tuple_elements(resolve_key(item.expression, flat.outputs, names)))
            flat.order_by.emplace_back(item).expression = key;
    }
}

void resolve_qualify_and_limits(const Select& select, NameResolver& names, QueryLayer& layer) {
    AstList& reads = layer.flat.other_reads;
    if (select.qualify)
        push_down(reads.emplace_back(names.resolve(select.qualify)), layer);
    if (!select.limit_by.empty())
        layer.limits.emplace_back();
    for (const AstPtr& key : select.limit_by)
        layer.limits.back().push_back(reads.emplace_back(names.resolve(key)));
    if (select.limit || select.offset)
        layer.limits.emplace_back();
}

QueryLayer resolve_layer(const Select& select, NameResolver& names) {
    QueryLayer layer{.visible = names.outputs()};
    FlatQuery& flat = layer.flat;
    for (const NamedOutput& output : layer.visible)
        flat.outputs.push_back(output.expression);
    for (const AstPtr& condition : {select.prewhere, select.where})
        if (condition)
            flat.conditions.push_back(names.resolve(condition));
    if (select.having)
        flat.having.push_back(names.resolve(select.having));
    resolve_keys(select, names, flat);
    flat.other_reads = names.array_items();
    resolve_qualify_and_limits(select, names, layer);

    flat.aggregates = !flat.group_by.empty() || std::ranges::any_of(flat.outputs, contains_aggregate) ||
                      std::ranges::any_of(flat.having, contains_aggregate);
    flat.group_modifier = select.group_modifier;
    flat.with_totals = select.with_totals;
    flat.distinct = select.distinct;
    flat.limited = select.limit || select.offset || !select.limit_by.empty();
    flat.has_window = !windows_of(flat).empty();
    flat.array_joined = !select.array_join.empty();
    flat.final = select.final;
    flat.sample = select.sample;
    flat.sample_offset = select.sample_offset;
    return layer;
}

/// Makes `outer` read the table itself, through the filters of the plain subquery `inner`.
void merge_subquery(const FlatQuery& inner, FlatQuery& outer) {
    outer.conditions.insert(outer.conditions.begin(), inner.conditions.begin(), inner.conditions.end());
    outer.conditions.insert(outer.conditions.end(), inner.having.begin(), inner.having.end());
    outer.other_reads.insert(outer.other_reads.end(), inner.other_reads.begin(), inner.other_reads.end());
    if (outer.order_by.empty() && !outer.aggregates)
        outer.order_by = inner.order_by;
    outer.array_joined |= inner.array_joined;
    outer.through_subquery = true;
    outer.final = inner.final;
    outer.sample = inner.sample;
    outer.sample_offset = inner.sample_offset;
}

QueryLayer flatten_layer(const Select& select, const TableDefinition& table, size_t depth) {
    if (depth > max_expression_depth)
        throw Error::usage("the query's subqueries nest too deeply", "simplify the query");
    if (!select.source) {
        if (select.table.empty())
            throw Error::usage("the query reads no table", "add a FROM clause");
        NameResolver names(select, table, nullptr);
        return resolve_layer(select, names);
    }
    QueryLayer inner = flatten_layer(*select.source, table, depth + 1);
    NameResolver names(select, table, &inner);
    QueryLayer outer = resolve_layer(select, names);
    FlatQuery& read = inner.flat;
    if (!inner.sealed && !read.distinct) {
        read.outputs.clear();
        for (const NamedOutput& output : inner.visible)
            if (names.uses(output.name))
                read.outputs.push_back(output.expression);
        read.has_window = !windows_of(read).empty();
    }
    if (!inner.sealed && !read.aggregates && !read.distinct && !read.limited && !read.has_window) {
        merge_subquery(read, outer.flat);
        return outer;
    }
    for (const AstPtr& condition : inner.sealed ? AstList{} : outer.flat.conditions)
        push_down(condition, inner);
    return {std::move(read), std::move(outer.visible), true};
}

} // namespace

FlatQuery flatten_query(const Select& select, const TableDefinition& table) {
    return flatten_layer(select, table, 0).flat;
}

std::vector<Setting> settings_of(const Select& select) {
    std::vector<Setting> settings;
    for (const Select* layer = &select; layer != nullptr; layer = layer->source.get())
        settings.insert(settings.end(), layer->settings.begin(), layer->settings.end());
    return settings;
}

} // namespace parts
