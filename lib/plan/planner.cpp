#include "lib/plan/planner.h"

#include "lib/index/key_condition.h"
#include "lib/plan/choice.h"
#include "lib/plan/exactness.h"
#include "lib/plan/rewrite_blame.h"
#include "lib/schema/binding.h"

#include <algorithm>

namespace parts {
namespace {

Plan plan_with(const TableIndexes& table, const Query& query, const PlanSettings& settings) {
    return choose_reads(table, query, settings, prune_table(table, query, settings));
}

/// A filter that arises as the query runs prunes nothing in advance, but has normal projections examined.
bool hangs_on_added_filter(const TableIndexes& table, const QueryRead& read, const Plan& plan) {
    if (!read.query.conjuncts.empty() || table.projections.empty() || read.query.groups)
        return false;
    Query filtered = read.query;
    filtered.conjuncts = {opaque_expr("a filter at run time", "")};
    return plan_with(table, filtered, read.settings).chosen != plan.chosen;
}

void note_other_choices(const TableIndexes& table, const QueryRead& read, const TableRead& pruned, Plan& plan) {
    const Query& query = read.query;
    if (pruned.skip_indexes_pruned && !table.projections.empty())
        if (const Plan other = plan_on_default_server(table, query, read.settings); other.chosen != plan.chosen)
            plan.contradictions.push_back(
                "with its default use_skip_indexes_on_data_read = 1, a server costs the table "
                "without skip indexes and reads " +
                other.chosen.value_or("the table"));
    if (query.limit && !query.sort.empty() && hangs_on_added_filter(table, read, plan))
        plan.contradictions.emplace_back(
            "with its default use_top_k_dynamic_filtering = 1, a server may choose otherwise");
    if (read.is_joined && hangs_on_added_filter(table, read, plan))
        plan.inexact.emplace_back("a filter that the JOIN adds as it runs may change the choice");
    const auto winner = std::ranges::find(plan.candidates, ProjectionRole::read, &Candidate::role);
    if (!table.has_data && winner != plan.candidates.end() && !winner->is_aggregate &&
        !KeyCondition(query.filter(), table.definition->primary_key.expressions).is_useless())
        plan.contradictions.emplace_back("the filter also uses the table's own key, so the data decides the choice");
}

Plan plan_read(const TableIndexes& table, const QueryRead& read, const std::set<std::string>& features) {
    const Query& query = read.query;
    const TableRead pruned = prune_table(table, query, read.settings);
    Plan plan = choose_reads(table, query, read.settings, pruned);
    if (!read.settings.unknown.empty())
        plan.failure = {"UNKNOWN_SETTING", "ClickHouse 26.7 has no setting " + read.settings.unknown};
    const std::set<std::string> doubts = unmodelled_influences(table, query, read.settings, pruned, features);
    plan.inexact.assign(doubts.begin(), doubts.end());
    if (!read.settings.now && !std::ranges::all_of(query.conjuncts, &Expr::deterministic))
        plan.warnings.emplace_back("the filter depends on the clock or on chance, so a later run may read other marks");
    note_other_choices(table, read, pruned, plan);
    blame_rewrites(table, read, plan);
    return plan;
}

void add_new(std::vector<std::string>& known, const std::vector<std::string>& more) {
    for (const std::string& text : more)
        if (std::ranges::count(known, text) == 0)
            known.push_back(text);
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
    for (size_t i = 0; i < whole.scans.size(); ++i) {
        const auto& [scanned, stage, plan] = whole.scans[i];
        if (scanned != table)
            continue;
        if (stage == ReadStage::advance) {
            if (i == whole.lead && table->has_data)
                whole.marks = whole.base_marks = 0;
            continue;
        }
        add(whole.marks, plan.marks);
        add(whole.base_marks, plan.base_marks);
        if (plan.chosen) {
            whole.chosen = plan.chosen;
            whole.lead = i;
        }
    }
}

} // namespace

Plan plan_on_default_server(const TableIndexes& table, const Query& query, PlanSettings settings) {
    const PartReads skipping = prune_table(table, query, settings).parts;
    // FINAL needs the indexes' verdicts beforehand.
    settings.use_skip_indexes_on_data_read = !query.final;
    Plan plan = plan_with(table, query, settings);
    if (plan.reads.empty() || !plan.reads.back().projection.empty())
        return plan;
    PartReads& reads = plan.reads.back().parts;
    plan.marks = plan.marks.value_or(0) - count_marks(reads);
    for (PartRead& read : reads) {
        const auto kept = std::ranges::lower_bound(skipping, read.part, {}, &PartRead::part);
        const bool is_kept = kept != skipping.end() && kept->part == read.part;
        read =
            part_read(read.part,
                      is_kept ? subtract_ranges(read.ranges, subtract_ranges(read.ranges, kept->ranges)) : MarkRanges{},
                      table.granule_starts(read.part));
    }
    *plan.marks += count_marks(reads);
    return plan;
}

QueryPlan plan_statement(const PlannedTables& tables, const BoundStatement& statement) {
    if (statement.reads.empty())
        throw Error::usage(statement.doubts.empty() ? "the query reads no MergeTree table that is known"
                                                    : statement.doubts.front(),
                           "name such a table, or a view of one, after FROM");
    QueryPlan whole{.inexact = statement.doubts, .warnings = statement.warnings};
    for (const QueryRead& read : statement.reads) {
        const TableIndexes& table = tables.indexes_of(*read.table);
        whole.scans.push_back({&table, read.stage, plan_read(table, read, statement.features)});
        const Plan& plan = whole.scans.back().plan;
        add_new(whole.inexact, plan.inexact);
        add_new(whole.warnings, plan.warnings);
        add_new(whole.contradictions, plan.contradictions);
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
