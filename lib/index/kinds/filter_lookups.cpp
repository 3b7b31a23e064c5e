#include "lib/index/kinds/filter_lookups.h"

#include "lib/expr/cast.h"

#include <algorithm>

// Agrees with MergeTreeIndexConditionBloomFilter and MergeTreeConditionBloomFilterText.

namespace parts {
namespace {

bool is_fixed_point(const Type& type) {
    return type.id == TypeId::Decimal || type.id == TypeId::DateTime64;
}

} // namespace

std::unique_ptr<SkipCondition> LookupCondition::if_useful(std::unique_ptr<LookupCondition> condition) {
    if (seems_false(condition->filter()))
        return nullptr;
    for (const Filter::Leaf& leaf : condition->filter().leaves())
        condition->lookups_.push_back(leaf.negated ? std::nullopt : condition->lookups_of(*leaf.expression));
    if (std::ranges::any_of(condition->filter().leaves(),
                            [&](const auto& leaf) { return condition->knows_negation(leaf); }))
        return condition;
    if (std::ranges::none_of(condition->lookups_, [](const Lookups& lookups) { return lookups.has_value(); }))
        return nullptr;
    return condition;
}

std::optional<bool> LookupCondition::may_match(StoredGranule stored, std::vector<bool>& leaves) const {
    const uint64_t bytes = read_filter_bytes(stored.in);
    Bytes filters;
    stored.in.read_into(filters, index().key.size(), bytes);
    const auto holds = [&](const FilterProbe& probe) {
        const std::string_view filter = view(filters).substr(probe.column * bytes, bytes);
        return std::ranges::any_of(probe.hashes, [&](uint64_t hash) { return may_contain(filter, hash); });
    };
    const auto all_hold = [&](const std::vector<FilterProbe>& probes) { return std::ranges::all_of(probes, holds); };
    for (size_t leaf = 0; leaf < lookups_.size(); ++leaf)
        if (const Lookups& lookups = lookups_[leaf])
            leaves[leaf] = std::ranges::any_of(*lookups, all_hold);
    return may_hold(leaves);
}

bool LookupCondition::knows_negation(const Filter::Leaf& leaf) const {
    const Expr& test = *leaf.expression;
    if (test.kind == ExprKind::call &&
        (test.function == "notEquals" || test.function == "notIn" || test.function == "notLike"))
        return lookups_of(*call_expr(opposite_function(test.function), test.arguments, scope())).has_value();
    return leaf.negated && lookups_of(test);
}

Lookups LookupCondition::lookups_of(const Expr& leaf) const {
    if (leaf.kind == ExprKind::constant && true_rows(*leaf.value)[0] == 0)
        return ProbeAlternatives{};
    if (leaf.is_call("isNotNull"))
        return json_path(leaf.arguments.front());
    if (leaf.kind != ExprKind::call || leaf.arguments.size() != 2 || !variable_argument(leaf))
        return std::nullopt;
    if (const auto test = as_comparison(leaf))
        return comparison(*test);
    const bool is_mirrored = leaf.function == "hasAny" && is_constant(leaf.arguments[0]);
    const ExprPtr& constant = leaf.arguments[is_mirrored ? 0 : 1];
    if (!is_constant(constant) || is_null_constant(constant))
        return std::nullopt;
    return call(leaf.function, leaf.arguments[is_mirrored ? 1 : 0], constant);
}

Lookups LookupCondition::comparison(const Comparison& test) const {
    if (test.function != "equals" || is_null_constant(test.constant) ||
        bare_type(test.subject->type)->id == TypeId::Array)
        return std::nullopt;
    // Without its path, a row gives NULL or the default.
    if (const Lookups by_path = json_path(test.subject))
        return is_default_constant(test.constant, test.subject->type) ? std::nullopt : by_path;
    if (!is_map_lookup(test.subject))
        return every_value(test.subject, test.constant);
    // A map gives the default for a key that it lacks, which no filter records.
    return is_default_constant(test.constant, test.subject->type) ? std::nullopt
                                                                  : map_entry(test.subject, test.constant);
}

Lookups LookupCondition::call(const std::string& function, const ExprPtr& subject, const ExprPtr& constant) const {
    if (function == "in")
        return any_value(subject, constant);
    if (function == "has" || (function.starts_with("mapContains") && !function.ends_with("Like")))
        return containment(function, subject, constant);
    if (function != "hasAny" && function != "hasAll")
        return std::nullopt;
    if (is_fixed_point(*bare_type(item_type(constant->type))))
        return std::nullopt;
    Lookups any = every_value(subject, constant);
    if (!any || function == "hasAny")
        return any;
    ProbeAlternatives all(1);
    for (const std::vector<FilterProbe>& probes : *any)
        all[0].insert(all[0].end(), probes.begin(), probes.end());
    return all;
}

ExprPtr LookupCondition::searched_side(std::string_view function, const ExprPtr& map) const {
    return call_expr(function.starts_with("mapContainsValue") ? "mapValues" : "mapKeys", {map}, scope());
}

std::optional<size_t> LookupCondition::position_of(const ExprPtr& subject) const {
    return subject ? position_in(index().key.expressions, *subject) : std::nullopt;
}

bool LookupCondition::is_map_lookup(const ExprPtr& subject) const {
    return subject->is_call("arrayElement") && subject->arguments[0]->type->id == TypeId::Map &&
           is_constant(subject->arguments[1]) && !position_of(subject);
}

bool LookupCondition::is_default_constant(const ExprPtr& constant, const TypePtr& type) const {
    Column fallback(without_low_cardinality(type));
    fallback.append_defaults(1);
    return comparable_constant(constant, bare_type(type), scope().context) == KeyValue::of(std::move(fallback));
}

Lookups LookupCondition::any_value(const ExprPtr& subject, const ExprPtr& constant) const {
    const auto column = position_of(subject);
    if (!column)
        return std::nullopt;
    const TypePtr type = bare_type(item_type(index().key.expressions[*column]->type));
    const Type& given = *bare_type(item_type(constant->type));
    if (is_fixed_point(given) ||
        (given.id == TypeId::FixedString && given.width > (type->is_string() ? type->width : 0)))
        filter().inexact().add("how the index " + index().name + " looks up a " + given.name + " among values of " +
                               type->name + " is not modelled, and ClickHouse may fail the query");
    return probes(*column, set_members(*constant->value, type, scope().context));
}

Lookups LookupCondition::json_path(const ExprPtr& subject) const {
    const ExprPtr& read = subject->is_call("CAST") ? subject->arguments.front() : subject;
    if (!read->is_call("getSubcolumn") || read->arguments[0]->type->id != TypeId::JSON || position_of(subject))
        return std::nullopt;
    const std::string subcolumn = constant_text(read->arguments[1]).value_or("^");
    if (subcolumn.find_first_of("^@[") != std::string::npos)
        return std::nullopt;
    return any_value(call_expr("JSONAllPaths", {read->arguments[0]}, scope()),
                     text_constant(subcolumn.substr(0, subcolumn.find(".:"))));
}

Lookups LookupCondition::every_value(const ExprPtr& subject, const ExprPtr& constant) const {
    const Lookups lookups = any_value(subject, constant);
    const size_t values = constant->type->id == TypeId::Array ? constant->value->children.front().size() : 1;
    return lookups && lookups->size() < values ? std::nullopt : lookups;
}

Lookups LookupCondition::containment(std::string_view function, const ExprPtr& subject, const ExprPtr& item) const {
    return subject->type->id == TypeId::Map ? any_value(searched_side(function, subject), item)
                                            : every_value(subject, item);
}

Lookups LookupCondition::map_entry(const ExprPtr& lookup, const ExprPtr& constant) const {
    const Lookups by_key = containment("mapContainsKey", lookup->arguments[0], lookup->arguments[1]);
    return by_key ? by_key : containment("mapContainsValue", lookup->arguments[0], constant);
}

std::vector<ProbeAlternatives> LookupCondition::element_probes(const ExprPtr& tuple, const ExprPtr& list) const {
    std::vector<TypePtr> types;
    for (const ExprPtr& element : tuple->arguments)
        types.push_back(bare_type(element->type));
    std::vector<ProbeAlternatives> elements;
    add_element_probes(tuple, set_members(*list->value, tuple_type(types), scope().context), elements);
    return elements;
}

void LookupCondition::add_element_probes(const ExprPtr& tuple, const Column& members,
                                         std::vector<ProbeAlternatives>& out) const {
    for (size_t i = 0; i < tuple->arguments.size(); ++i) {
        const ExprPtr& element = tuple->arguments[i];
        if (const auto column = position_of(element))
            out.push_back(probes(*column, members.children[i]));
        else if (element->is_call("tuple"))
            add_element_probes(element, members.children[i], out);
    }
}

Lookups joined_by_position(const std::vector<ProbeAlternatives>& elements) {
    if (elements.empty())
        return std::nullopt;
    ProbeAlternatives joined(elements.front().size());
    for (const ProbeAlternatives& element : elements)
        for (size_t i = 0; i < joined.size(); ++i)
            joined[i].insert(joined[i].end(), element[i].begin(), element[i].end());
    return joined;
}

} // namespace parts
