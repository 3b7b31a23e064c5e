#include "lib/query/flat_query.h"

#include "formats/base/quoting.h"
#include "lib/query/aggregate_use.h"
#include "lib/query/windows.h"

#include <algorithm>

namespace parts {
namespace {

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

bool calls_array_join(const AstPtr& node) {
    return node->is_call("arrayJoin") || std::ranges::any_of(node->arguments, calls_array_join);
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

/// An item of GROUP BY or ORDER BY, which may be a position in the SELECT list.
AstPtr resolve_key(const AstPtr& item, const AstList& outputs, NameResolver& names) {
    if (item->kind != AstKind::literal || item->literal != LiteralKind::integer)
        return names.resolve(item);
    const uint64_t position = item->text.starts_with('-') ? 0 : std::stoull(item->text);
    if (position == 0 || position > outputs.size())
        throw Error::usage("the SELECT list has no position " + item->text, "count its columns from 1");
    return outputs[position - 1];
}

/// An item of ORDER BY or LIMIT BY, which may also be a tuple or ALL.
AstList resolve_terms(const AstPtr& item, const AstList& outputs, NameResolver& names) {
    const bool all = item->kind == AstKind::identifier && equal_ignoring_case(item->text, "ALL");
    if (item->kind == AstKind::asterisk)
        return names.resolve_all({item});
    return all ? outputs : tuple_elements(resolve_key(item, outputs, names));
}

void resolve_keys(const Select& select, NameResolver& names, FlatQuery& flat) {
    for (const AstPtr& key : select.group_by)
        for (const AstPtr& element : tuple_elements(key))
            std::ranges::copy(element->kind == AstKind::asterisk ? names.resolve_all({element})
                                                                 : AstList{resolve_key(element, flat.outputs, names)},
                              std::back_inserter(flat.group_by));
    if (flat.group_by.empty() && !select.group_by.empty())
        flat.group_by.push_back(make_literal(LiteralKind::integer, "0"));
    if (select.group_by_all)
        std::ranges::remove_copy_if(flat.outputs, std::back_inserter(flat.group_by), contains_aggregate);
    for (const OrderItem& item : select.order_by)
        for (const AstPtr& key : resolve_terms(item.expression, flat.outputs, names))
            flat.order_by.emplace_back(item).expression = key;
}

void resolve_qualify_and_limits(const Select& select, NameResolver& names, QueryLayer& layer) {
    AstList& reads = layer.flat.other_reads;
    if (select.qualify)
        push_down(reads.emplace_back(names.resolve(select.qualify)), layer);
    if (!select.limit_by.empty())
        layer.limits.emplace_back();
    for (const AstPtr& item : select.limit_by)
        for (const AstPtr& key : resolve_terms(item, layer.flat.outputs, names))
            layer.limits.back().push_back(reads.emplace_back(key));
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
    flat.own_conditions = flat.conditions.size();
    for (const Join& join : select.joins)
        flat.join_conditions.push_back(join.on ? names.resolve(join.on) : nullptr);
    if (select.having)
        flat.having.push_back(names.resolve(select.having));
    resolve_keys(select, names, flat);
    flat.other_reads = names.array_items();
    resolve_qualify_and_limits(select, names, layer);

    flat.aggregates = !flat.group_by.empty() || std::ranges::any_of(flat.outputs, contains_aggregate) ||
                      std::ranges::any_of(flat.having, contains_aggregate);
    if (select.group_modifier != "GROUPING SETS" || select.group_by.size() > 1)
        flat.group_modifier = select.group_modifier;
    flat.has_prewhere = select.prewhere != nullptr;
    flat.with_totals = select.with_totals;
    flat.distinct = select.distinct;
    flat.limited = select.limit || select.offset || !select.limit_by.empty();
    flat.has_window = !windows_of(flat).empty();
    flat.array_joined = !select.array_join.empty();
    flat.limit = select.limit ? names.resolve(select.limit) : nullptr;
    flat.limit_follows_sort = select.limit && select.limit_by.empty() && !select.with_ties;
    flat.offset = select.offset ? names.resolve(select.offset) : nullptr;
    return layer;
}

/// Makes `outer` read the table itself, through the filters of the plain subquery `inner`.
void merge_subquery(const FlatQuery& inner, FlatQuery& outer) {
    outer.conditions.insert(outer.conditions.begin(), inner.conditions.begin(), inner.conditions.end());
    outer.conditions.insert(outer.conditions.end(), inner.having.begin(), inner.having.end());
    outer.other_reads.insert(outer.other_reads.end(), inner.other_reads.begin(), inner.other_reads.end());
    outer.source_order = inner.order_by.empty() ? inner.source_order : inner.order_by;
    std::ranges::copy_if(inner.outputs, std::back_inserter(outer.other_reads), calls_array_join);
    outer.own_conditions = inner.own_conditions;
    outer.source_outputs = inner.through_subquery ? inner.source_outputs : inner.outputs;
    outer.array_joined |= inner.array_joined;
    outer.through_subquery = true;
    outer.final = inner.final;
    outer.sample = inner.sample;
    outer.sample_offset = inner.sample_offset;
    outer.join_conditions = inner.join_conditions;
}

QueryLayer innermost_layer(const Select& select, const QueryBase& base, const SubqueryResolver& subqueries) {
    NameResolver names(select, *base.table, base.columns ? &*base.columns : nullptr, subqueries);
    QueryLayer layer = resolve_layer(select, names);
    if (!base.columns) {
        layer.flat.final = select.from.final;
        layer.flat.sample = select.from.sample;
        layer.flat.sample_offset = select.from.sample_offset;
    }
    return layer;
}

QueryLayer enclosing_layer(const Select& select, QueryLayer inner, const QueryBase& base,
                           const SubqueryResolver& subqueries) {
    for (size_t i = 0; i < std::min(inner.visible.size(), select.from.column_names.size()); ++i)
        inner.visible[i].name = select.from.column_names[i];
    NameResolver names(select, *base.table, &inner.visible, subqueries);
    QueryLayer outer = resolve_layer(select, names);
    FlatQuery& read = inner.flat;
    if (!inner.sealed && !read.distinct) {
        read.outputs.clear();
        for (const NamedOutput& output : inner.visible)
            if (names.uses(output.name) || calls_array_join(output.expression))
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

AstList ast_conjuncts(const AstPtr& condition) {
    if (!condition->is_call("and"))
        return {condition};
    AstList conjuncts;
    for (const AstPtr& operand : condition->arguments)
        std::ranges::copy(ast_conjuncts(operand), std::back_inserter(conjuncts));
    return conjuncts;
}

FlatQuery flatten_query(std::span<const Select* const> layers, const QueryBase& base,
                        const SubqueryResolver& subqueries) {
    QueryLayer layer = innermost_layer(*layers.back(), base, subqueries);
    for (size_t i = layers.size() - 1; i-- > 0;)
        layer = enclosing_layer(*layers[i], std::move(layer), base, subqueries);
    layer.flat.result = std::move(layer.visible);
    layer.flat.enclosed = layer.sealed;
    return std::move(layer.flat);
}

} // namespace parts
