#include "lib/plan/later_features.h"

#include "lib/plan/projections/matching.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

struct LaterFeature {
    ClickHouseVersion since; ///< The first version that is known to have it.
    const char* name;
    bool is_used;
};

/// Defaults that system.settings_changes lists, and whose earlier values are not modelled.
std::vector<LaterFeature> changed_defaults(const TableIndexes& table, const QueryRead& read,
                                           const std::set<std::string>& features) {
    const auto has = [&](std::initializer_list<const char*> names) {
        return std::ranges::any_of(names, [&](const char* name) { return features.contains(name); });
    };
    const FlatQuery& flat = read.flat;
    const bool is_nested = has({"subquery", "JOIN", "UNION", "VIEW"});
    const bool filters = !read.query.conjuncts.empty();
    const bool has_projections = !table.projections.empty();
    const bool has_set = std::ranges::any_of(read.query.conjuncts, [](const ExprPtr& conjunct) {
        return find_node(conjunct, [](const Expr& node) { return node.is_call("in") || node.is_call("notIn"); }) !=
               nullptr;
    });
    return {
        {{24, 11}, "query_plan_merge_filters", filters && (is_nested || !flat.having.empty())},
        {{24, 12}, "the treatment of NULL by least and greatest", has({"least", "greatest"})},
        {{25, 4}, "the result type of dateTrunc", has({"dateTrunc", "date_trunc", "DATE_TRUNC"})},
        {{25, 5}, "the formats of formatDateTime and parseDateTime", has({"formatDateTime", "parseDateTime"})},
        {{25, 6}, "the treatment of empty matches by countMatches", has({"countMatches"})},
        {{25, 8}, "execute_exists_as_scalar_subquery", has({"exists"})},
        {{25, 12}, "query_plan_remove_unused_columns", has_projections && is_nested},
        {{26, 1}, "the sorting for window functions", has_projections && flat.has_window},
        {{26, 4},
         "optimize_truncate_order_by_after_group_by_keys",
         has_projections && !flat.group_by.empty() && flat.order_by.size() > flat.group_by.size()},
        {{26, 5}, "allow_key_condition_coalesce_rewrite", filters && has({"ifNull", "coalesce"})},
        {{26, 6}, "optimize_rewrite_has_to_in", has_set && has({"has"})},
        {{26, 7}, "the meaning of toTime", has({"toTime"})},
    };
}

bool maps_constants(const TableIndexes& table, const Query& query) {
    const Filter filter = query.filter();
    const auto maps = [&](const std::vector<ExprPtr>& key) { return KeyCondition(filter, key).maps_constants(); };
    return maps(table.definition->primary_key.expressions) ||
           std::ranges::any_of(table.projections,
                               [&](const auto& one) { return maps(projection_key(one->definition)); });
}

bool reads_newer_subcolumn(const Query& query) {
    const auto is_newer = [](const Expr& node) {
        return node.name.ends_with(" as a subcolumn") ||
               (node.kind == ExprKind::column && node.name.ends_with(".size") && node.type->id == TypeId::String);
    };
    std::vector<ExprPtr> all = query.conjuncts;
    all.insert(all.end(), query.keys.begin(), query.keys.end());
    for (const AggregateUse& use : query.aggregates)
        all.insert(all.end(), use.arguments.begin(), use.arguments.end());
    return std::ranges::any_of(all, [&](const ExprPtr& expr) { return find_node(expr, is_newer) != nullptr; });
}

/// Rules that came without a setting.
std::vector<LaterFeature> added_rules(const TableIndexes& table, const QueryRead& read, const Plan& plan) {
    const Query& query = read.query;
    bool drops_parts = false;
    bool has_where = false;
    bool wins_by_order = false;
    for (size_t position = 0; position < plan.candidates.size(); ++position) {
        const Candidate& candidate = plan.candidates[position];
        const ProjectionDefinition& projection = table.projections[position]->definition;
        const bool is_read = candidate.role == ProjectionRole::read;
        drops_parts |= !is_read && candidate.parts_excluded != 0;
        has_where |= is_read && projection.where;
        wins_by_order |= is_read && !projection.is_aggregate && order_helps(projection_key(projection), query) &&
                         (query.conjuncts.empty() || plan.marks == plan.base_marks);
    }
    const auto uses_index = [&](const auto& is_wanted) {
        return std::ranges::any_of(table.definition->indexes, [&](const SkipIndexDefinition& index) {
            return is_wanted(index) && std::ranges::count(plan.uses.skip_indexes, index.name) != 0;
        });
    };
    const auto is_text = [](const SkipIndexDefinition& index) { return index.type == "text"; };
    const auto lists_paths = [](const SkipIndexDefinition& index) {
        return index.key.expressions.front()->is_call("JSONAllPaths");
    };
    return {
        {{25, 6}, "a projection that rules out parts", drops_parts},
        {{25, 11}, "a projection that serves as an index", !plan.uses.projection_indexes.empty()},
        {{26, 2}, "a text index", uses_index(is_text)},
        {version_26_7, "an index over JSONAllPaths", uses_index(lists_paths)},
        {version_26_7, "a projection with WHERE", has_where},
        {version_26_7, "a projection that is chosen for its order", wins_by_order},
        {version_26_7, "a projection that answers DISTINCT",
         query.is_distinct && std::ranges::any_of(plan.candidates,
                                                  [](const Candidate& one) {
                                                      return one.is_aggregate && one.role == ProjectionRole::read;
                                                  })},
        {version_26_7, "a constant that is passed through a key's function", maps_constants(table, query)},
        {version_26_7, "the subcolumns of String and Map", !table.projections.empty() && reads_newer_subcolumn(query)},
        {version_26_7, "the filters that pass below a JOIN", read.is_joined && !query.conjuncts.empty()},
    };
}

} // namespace

std::vector<std::string> later_features_in(const TableIndexes& table, const QueryRead& read, const Plan& plan,
                                           const std::set<std::string>& features) {
    const PlanSettings& settings = read.settings;
    if (settings.version > version_26_10)
        return {"the rules of ClickHouse are known only up to " + version_26_10.text()};
    if (settings.compatibility < oldest_planned_version)
        return {"the defaults of ClickHouse are known only from " + oldest_planned_version.text()};
    std::vector<std::string> causes;
    const auto add = [&](ClickHouseVersion version, const std::vector<LaterFeature>& later) {
        for (const auto& [since, name, is_used] : later)
            if (is_used && version < since)
                causes.push_back(fmt::format("the plan leans on {} as in ClickHouse {}, and {} may differ", name,
                                             since.text(), version.text()));
    };
    if (settings.compatibility < version_26_7) {
        add(settings.compatibility, changed_defaults(table, read, features));
        add(settings.version, added_rules(table, read, plan));
    }
    return causes;
}

} // namespace parts
