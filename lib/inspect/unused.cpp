#include "lib/inspect/unused.h"

#include "formats/base/quoting.h"
#include "lib/plan/workload/planned_workload.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace parts {
namespace {

/// What the queries of a log make of one table.
struct TableUse {
    uint64_t queries = 0;
    uint64_t doubtful_queries = 0; ///< They name the table, and have no plan or an inexact one.
    std::set<std::string> projections, indexes;
    /// They lost to another plan, perhaps only for these literals or for the parts that lack them.
    std::set<std::string> usable_projections;

    void add(const Plan& plan) {
        for (const Candidate& candidate : plan.candidates) {
            if (candidate.role != ProjectionRole::unused)
                projections.insert(candidate.name);
            if (candidate.could_serve)
                usable_projections.insert(candidate.name);
        }
        projections.insert(plan.uses.projection_indexes.begin(), plan.uses.projection_indexes.end());
        indexes.insert(plan.uses.skip_indexes.begin(), plan.uses.skip_indexes.end());
    }
};

bool mentions_word(const std::string& text, const std::string& word) {
    return re2::RE2::PartialMatch(text, re2::RE2("(^|\\W)" + re2::RE2::QuoteMeta(word) + "(\\W|$)", re2::RE2::Latin1));
}

TableUse use_of_table(const TableOverview& overview, LoggedQueries& log) {
    PlannedTables tables(server_tables_of({overview.table}, log.opening), {}, log.opening);
    Workload& workload = log.workload;
    workload.is_lenient = true;
    std::vector<PlannedQuery> planned;
    try {
        planned = plan_workload(tables, workload,
                                {.settings = log.opening.bind.settings, .now = overview.now, .finds_remedies = false})
                      .queries;
    } catch (const Error& error) {
        // No query of the log reads this table.
        if (error.kind != ErrorKind::usage)
            throw;
    }
    TableUse use;
    std::set<size_t> certain_lines;
    for (const PlannedQuery& each : planned) {
        bool reads_table = false;
        bool is_exact = each.runs.size() >= each.query.sample.size();
        for (const PlannedRun& run : each.runs) {
            is_exact &= run.plan.inexact.empty();
            for (const Scan& scan : run.plan.scans) {
                if (scan.table == tables.home()) {
                    use.add(scan.plan);
                    reads_table = true;
                }
            }
        }
        use.queries += reads_table ? each.query.count : 0;
        if (is_exact || !reads_table)
            certain_lines.insert(each.query.line);
    }
    const std::string name = name_on_server(overview.table.definition->syntax, overview.table.name).name;
    for (const WorkloadQuery& query : workload.queries)
        if (!certain_lines.contains(query.line) && mentions_word(query.text, name))
            use.doubtful_queries += query.count;
    return use;
}

} // namespace

std::vector<Concern> find_unused(const TableOverview& overview, const TableRemedies& remedies, LoggedQueries log) {
    const bool has_faults = std::ranges::any_of(
        overview.parts, [](const ListedPart& listed) { return listed.active && listed.seen.fault; });
    if (!overview.table.definition || !overview.table.projection.empty() || overview.table.is_dropped || has_faults ||
        (overview.projections.empty() && overview.indexes.empty()))
        return {};
    const TableUse use = use_of_table(overview, log);
    if (use.queries == 0)
        return {{"no_logged_query", "No query of the log could be planned on this table, so what it uses is unknown."}};
    std::vector<Concern> concerns;
    const auto add = [&](bool is_index, const std::string& name, uint64_t bytes) {
        const std::string quoted = quote_name_if_needed(name);
        Concern concern{is_index ? "unused_index" : "unused_projection",
                        fmt::format("{} {} takes {}, and of the log's {} on the table none uses it.",
                                    is_index ? "Index" : "Projection", quoted, format_bytes(bytes),
                                    counted(use.queries, "query", "queries"))};
        if (!is_index && use.usable_projections.contains(name))
            concern.text += " Some could; parts explain-projection says why they do not.";
        else if (use.doubtful_queries != 0)
            concern.text +=
                " But " + counted(use.doubtful_queries, "query", "queries") + " could not be planned exactly.";
        else
            concern.remedy.statements =
                remedies.statement("ALTER", (is_index ? "DROP INDEX " : "DROP PROJECTION ") + quoted);
        concerns.push_back(std::move(concern));
    };
    for (const ProjectionCoverage& projection : overview.projections)
        if (projection.declared.value_or(false) && !use.projections.contains(projection.name))
            add(false, projection.name, projection.materialized.bytes);
    for (const IndexCoverage& index : overview.indexes)
        if (!use.indexes.contains(index.definition->name))
            add(true, index.definition->name, index.bytes);
    return concerns;
}

} // namespace parts
