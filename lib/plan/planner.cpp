#include "lib/plan/planner.h"

#include "lib/plan/exactness.h"
#include "lib/plan/later_features.h"
#include "lib/plan/projections/choice.h"
#include "lib/plan/projections/matching.h"
#include "lib/plan/projections/projection_index.h"
#include "lib/plan/projections/remedies.h"
#include "lib/plan/projections/rewrite_blame.h"
#include "lib/schema/binding.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// A filter that arises as the query runs prunes nothing in advance, but has normal projections examined.
bool hangs_on_added_filter(const TableIndexes& table, const QueryRead& read, const Plan& plan) {
    if (!read.query.conjuncts.empty() || table.projections.empty() || read.query.groups)
        return false;
    Query filtered = read.query;
    filtered.conjuncts = {opaque_expr("a filter at run time", "")};
    return choose_reads(table, filtered, read.settings).chosen != plan.chosen;
}

void note_effects_of_join(const TableIndexes& table, const QueryRead& read, Plan& plan) {
    if (read.is_joined && hangs_on_added_filter(table, read, plan))
        plan.inexact.emplace_back("a filter that the JOIN adds as it runs may change the choice");
    const auto can_serve_sort = [&](const auto& projection) {
        return !projection->definition.is_aggregate && !projection_mismatch(projection->definition, read.query);
    };
    if (read.is_sorted_above_join && std::ranges::any_of(table.projections, can_serve_sort))
        plan.inexact.emplace_back(
            "whether ORDER BY and LIMIT pass below an outer join to a projection is not modelled");
}

std::string outcome_of(const Plan& plan) {
    if (plan.failure)
        return "fail with " + plan.failure->code;
    return "read " + plan.chosen.value_or("the table") + (plan.marks ? ", " + counted(*plan.marks, "mark") : "");
}

/// The rules differ only in what they make of projections. When each change came in between is not known.
void compare_versions(const TableIndexes& table, const QueryRead& read, const TableRead& pruned, bool is_unnamed,
                      Plan& plan) {
    PlanSettings other = read.settings;
    const bool lies_between = other.version > version_26_7 && other.version < version_26_10;
    if (!is_unnamed && !lies_between)
        return;
    other.version = lies_between ? version_26_10 : version_26_7;
    const std::string outcome = other.prefer_optimize_projection && !lies_between ? "fail with UNKNOWN_SETTING"
                                : table.projections.empty()
                                    ? outcome_of(plan)
                                    : outcome_of(choose_reads(table, read.query, other, pruned));
    if (outcome == outcome_of(plan))
        return;
    if (lies_between)
        plan.inexact.push_back("this is the plan of ClickHouse 26.7, and 26.10 would " + outcome);
    else
        plan.warnings.push_back("this is the plan of ClickHouse 26.10, and 26.7 would " + outcome +
                                "; name the server's version with --clickhouse-version");
}

void append(std::vector<std::string>& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
}

Plan plan_read(const TableIndexes& table, const QueryRead& read, const std::set<std::string>& features,
               PlanDetail detail) {
    const Query& query = read.query;
    const TableRead pruned = prune_table(table, query, read.settings);
    Plan plan = choose_reads(table, query, read.settings, pruned);
    plan.marks_read = marks_after_projection_indexes(table, query, plan);
    if (!read.settings.unknown.empty())
        plan.failure = {"UNKNOWN_SETTING",
                        "ClickHouse " + read.settings.version.text() + " has no setting " + read.settings.unknown};
    append(plan.inexact, inexact_causes_of(table, query, read.settings, pruned, features));
    append(plan.inexact, later_features_in(table, read, plan, features));
    note_effects_of_join(table, read, plan);
    compare_versions(table, read, pruned, detail.compares_versions, plan);
    if (!read.settings.now && !std::ranges::all_of(query.conjuncts, &Expr::deterministic))
        plan.warnings.emplace_back("the filter depends on the clock or on chance, so a later run may read other marks");
    if (plan.chosen && plan.marks > plan.base_marks && count_marks(pruned.costed) > count_marks(pruned.parts))
        plan.warnings.emplace_back(
            "the table with its skip indexes would read fewer marks, but a server applies them only "
            "after its choice unless use_skip_indexes_on_data_read is 0");
    if (detail.finds_remedies) {
        blame_rewrites(table, read, plan);
        add_remedies(table, read, plan);
    }
    return plan;
}

/// What the migrations add and the parts lack is judged as without data.
Plan plan_migrated_read(const TableIndexes& table, const QueryRead& read, const std::set<std::string>& features,
                        PlanDetail detail) {
    if (std::ranges::any_of(table.projections, &ProjectionIndexes::is_unbuilt)) {
        TableIndexes without_data(table.name, table.definition);
        without_data.inexact = table.inexact;
        const Plan by_definition = choose_reads(without_data, read.query, read.settings);
        for (size_t position = 0; position < table.definition->projections.size(); ++position)
            if (table.projections[position]->is_unbuilt &&
                by_definition.candidates[position].role != ProjectionRole::unused)
                return plan_read(without_data, read, features, detail);
    }
    Plan plan = plan_read(table, read, features, detail);
    const auto is_unbuilt = [&](const std::string& index) { return table.unbuilt_indexes.contains(index); };
    if (std::ranges::any_of(plan.uses.skip_indexes, is_unbuilt) && !plan.reads.empty() &&
        plan.reads.back().projection.empty()) {
        plan.has_data = false;
        plan.marks = plan.base_marks = plan.marks_read = std::nullopt;
    }
    return plan;
}

/// One projection anywhere in a plan satisfies the settings that force one.
std::optional<PlanFailure> failure_of(const std::vector<Scan>& scans) {
    const auto lacks_projection = [](const Scan& scan) {
        return scan.plan.failure &&
               (scan.plan.failure->code == "PROJECTION_NOT_USED" || scan.plan.failure->code == "INCORRECT_DATA");
    };
    const bool is_satisfied = std::ranges::any_of(scans, [&](const Scan& scan) {
        return scan.stage == ReadStage::main && scan.plan.chosen && !lacks_projection(scan);
    });
    for (const Scan& scan : scans)
        if (scan.plan.failure && !(lacks_projection(scan) && is_satisfied && scan.stage == ReadStage::main))
            return scan.plan.failure;
    return std::nullopt;
}

void add_totals(QueryPlan& whole) {
    const TableIndexes* table = &whole.table();
    const auto add = [](std::optional<uint64_t>& total, std::optional<uint64_t> marks) {
        total = marks ? total.value_or(0) + *marks : total;
    };
    bool knows_marks_read = true;
    for (size_t i = 0; i < whole.scans.size(); ++i) {
        const auto& [scanned, stage, plan] = whole.scans[i];
        if (scanned != table)
            continue;
        if (stage == ReadStage::advance) {
            if (i == whole.lead && plan.has_data)
                whole.marks = whole.base_marks = whole.marks_read = 0;
            continue;
        }
        add(whole.marks, plan.marks);
        add(whole.base_marks, plan.base_marks);
        add(whole.marks_read, plan.marks_read);
        knows_marks_read &= !plan.marks || plan.marks_read;
        if (plan.chosen) {
            whole.chosen = plan.chosen;
            whole.lead = i;
        }
    }
    const auto lacks_data = [&](const Scan& scan) { return scan.table == table && !scan.plan.has_data; };
    if (std::ranges::any_of(whole.scans, lacks_data))
        whole.marks = whole.base_marks = whole.marks_read = std::nullopt;
    if (!knows_marks_read)
        whole.marks_read.reset();
}

} // namespace

QueryPlan plan_statement(const PlannedTables& tables, const BoundStatement& statement, PlanDetail detail) {
    if (statement.reads.empty())
        throw Error::usage(statement.inexact.empty() ? "the query reads no MergeTree table that is known"
                                                     : statement.inexact.front(),
                           "name such a table, or a view of one, after FROM");
    QueryPlan whole{.inexact = statement.inexact, .warnings = statement.warnings};
    for (const QueryRead& read : statement.reads) {
        const TableIndexes& table = tables.indexes_of(*read.table);
        whole.scans.push_back({&table, read.stage, plan_migrated_read(table, read, statement.features, detail)});
        const Plan& plan = whole.scans.back().plan;
        append(whole.inexact, plan.inexact);
        append(whole.warnings, table.warnings);
        append(whole.warnings, plan.warnings);
    }
    for (std::vector<std::string>* texts : {&whole.inexact, &whole.warnings}) {
        std::set<std::string> seen;
        std::erase_if(*texts, [&](const std::string& text) { return !seen.insert(text).second; });
    }
    const auto at_home = std::ranges::find(whole.scans, tables.home(), &Scan::table);
    if (at_home != whole.scans.end())
        whole.lead = static_cast<size_t>(at_home - whole.scans.begin());
    else if (tables.home() != nullptr)
        whole.warnings.push_back("the query reads " + whole.table().name + ", and not " + tables.home()->name);
    whole.failure = failure_of(whole.scans);
    add_totals(whole);
    return whole;
}

} // namespace parts
