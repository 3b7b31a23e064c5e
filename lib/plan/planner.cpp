#include "lib/plan/planner.h"

#include "lib/index/expr_shapes.h"
#include "lib/index/kinds/text/text_search.h"
#include "lib/index/skip_index.h"
#include "lib/plan/choice.h"
#include "lib/plan/rewrite_blame.h"
#include "lib/query/flat_query.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

/// The expressions on which some index of the table or of a projection is built.
std::vector<ExprPtr> indexed_expressions(const TableDefinition& table, const Projections& projections) {
    std::vector<ExprPtr> keys = part_constant_columns(table);
    const auto add = [&](const std::vector<ExprPtr>& key) { keys.insert(keys.end(), key.begin(), key.end()); };
    add(table.primary_key.expressions);
    add(table.partition_key.expressions);
    for (const SkipIndexDefinition& index : table.indexes)
        add(index.key.expressions);
    for (const auto& projection : projections)
        add(projection_key(projection->definition));
    keys.push_back(column_expr(std::string(part_offset_column), simple_type(TypeId::UInt64)));
    return keys;
}

std::set<std::string> columns_read_by(const std::vector<ExprPtr>& expressions) {
    std::set<std::string> names;
    for (const NameAndType& column : required_columns(expressions))
        names.insert(column.name);
    return names;
}

bool reads_any_of(const Expr& expr, const std::set<std::string>& names) {
    return std::ranges::any_of(required_columns(expr), [&](const NameAndType& c) { return names.contains(c.name); });
}

/// What cannot be computed matters only where an index could have used it.
void note_opaque_conditions(const Query& query, const std::set<std::string>& indexed, std::set<std::string>& out) {
    std::vector<ExprPtr> terms(query.sort.begin(), query.sort.begin() + (query.sort.empty() ? 0 : 1));
    const Filter filter(query.conjuncts, query.scope);
    for (const Filter::Leaf& leaf : filter.leaves())
        terms.push_back(leaf.expression);
    for (const ExprPtr& term : terms) {
        const bool joins =
            find_node(term, [](const Expr& node) { return node.function.starts_with("arrayJoin"); }) != nullptr;
        if (term->kind == ExprKind::opaque && !joins && !is_text_search(*term) &&
            (required_columns(*term).empty() || reads_any_of(*term, indexed)))
            out.insert(term->obstacle);
    }
}

std::vector<std::string> unmodelled_influences(const TableIndexes& table, const Projections& projections,
                                               const Query& query, const PlanSettings& settings,
                                               const TableRead& read) {
    std::set<std::string> found;
    const std::vector<ExprPtr> keys = indexed_expressions(*table.definition, projections);
    note_opaque_conditions(query, columns_read_by(keys), found);
    const std::set<std::string> filtered = columns_read_by(query.conjuncts);
    for (const ExprPtr& key : keys)
        if (key->kind == ExprKind::opaque && reads_any_of(*key, filtered))
            found.insert(key->obstacle);
    for (const SkipIndexDefinition& index : table.definition->indexes) {
        const auto is_filtered = [&](const ExprPtr& expr) { return reads_any_of(*expr, filtered); };
        if (settings.use_skip_indexes && std::ranges::any_of(index.key.expressions, is_filtered) &&
            !skip_index_obstacle(index).empty())
            found.insert("the " + index.type + " index " + index.name + " is not evaluated");
    }
    for (const std::string& name : settings.unmodelled)
        found.insert("the setting " + name + " is not modelled");
    std::set<std::string_view> partitions;
    for (const PartRead& part : read.parts)
        partitions.insert(table.parts[part.part].name.partition);
    for (const auto& [name, limit, used] :
         {std::tuple("max_rows_to_read", settings.max_rows_to_read, count_rows(read.parts)),
          std::tuple("max_partitions_to_read", settings.max_partitions_to_read, partitions.size())})
        if (limit != 0 && used > limit)
            found.insert(std::string("the table's own read is over ") + name +
                         ", which can fail the query or change its plan");
    if (query.final && read.skip_indexes_pruned && settings.use_skip_indexes_if_final_exact_mode)
        found.insert("FINAL also reads the granules whose keys overlap those that a skip index keeps");
    return {found.begin(), found.end()};
}

/// A function can refuse a value that an index holds. Each conjunct that meets this becomes one that cannot be
/// computed.
void set_aside_refused_conjuncts(const TableIndexes& table, const Projections& projections, Query& query,
                                 const PlanSettings& settings) {
    Query alone = query;
    for (ExprPtr& conjunct : query.conjuncts) {
        try {
            alone.conjuncts = {conjunct};
            choose_reads(table, projections, alone, settings, prune_table(table, alone, settings));
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
            conjunct = std::make_shared<const Expr>(Expr{
                .kind = ExprKind::opaque, .name = conjunct->name, .arguments = {conjunct}, .obstacle = error.cause});
        }
    }
}

Plan plan_bound_query(const TableIndexes& table, const Projections& projections, const Query& query,
                      const PlanSettings& settings) {
    const TableRead read = prune_table(table, query, settings);
    Plan plan = choose_reads(table, projections, query, settings, read);
    if (!settings.unknown.empty())
        plan.failure = {"UNKNOWN_SETTING", "ClickHouse 26.7 has no setting " + settings.unknown};
    plan.inexact = unmodelled_influences(table, projections, query, settings, read);
    if (std::ranges::any_of(query.conjuncts, [](const ExprPtr& conjunct) { return !conjunct->deterministic; }))
        plan.warnings.emplace_back("the filter depends on the clock or on chance, so a later run may read other marks");
    if (read.skip_indexes_pruned && !projections.empty()) {
        PlanSettings deferred = settings;
        deferred.use_skip_indexes_on_data_read = true;
        const Plan other = choose_reads(table, projections, query, deferred, prune_table(table, query, deferred));
        if (other.chosen != plan.chosen)
            plan.warnings.push_back("with its default use_skip_indexes_on_data_read = 1, a server costs the table "
                                    "without skip indexes and reads " +
                                    other.chosen.value_or("the table"));
    }
    return plan;
}

} // namespace

Plan plan_query(const TableIndexes& table, const Projections& projections, const Select& select,
                const PlanOptions& options) {
    std::vector<Setting> given = settings_of(select);
    given.insert(given.end(), options.settings.begin(), options.settings.end());
    const PlanSettings settings = PlanSettings::from(given, options.version);
    Query query = bind_query(select, *table.definition, settings);
    try {
        Plan plan = plan_bound_query(table, projections, query, settings);
        blame_rewrites(table, projections, select, query, plan);
        return plan;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused)
            throw;
    }
    set_aside_refused_conjuncts(table, projections, query, settings);
    return plan_bound_query(table, projections, query, settings);
}

} // namespace parts
