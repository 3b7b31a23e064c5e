#include "cli/views/explain_views.h"
#include "cli/views/terminal.h"
#include "cli/views/workload_views.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts::cli {
namespace {

void print_hanging(std::string_view label, std::string_view text) {
    print_line(std::string(label) + wrap(printable(text), display_width(label)));
}

std::string plan_headline(const Plan& plan) {
    if (!plan.has_data && !plan.is_from_metadata) {
        const std::string uses = describe_uses(plan);
        return fmt::format("Would {}{}, as far as the definition shows.",
                           plan.scans_table() ? "scan the whole table" : "read " + plan.chosen.value_or("the table"),
                           uses.empty() ? "" : " by " + uses);
    }
    if (!plan.marks)
        return plan.chosen ? fmt::format("Reads {}: the parts' metadata answers the query.", *plan.chosen)
                           : "Reads nothing: the parts' row counts answer the query.";
    const std::string marks = counted(*plan.marks, "mark");
    const std::string base = format_count(plan.base_marks.value_or(0));
    if (plan.chosen)
        return fmt::format("Reads {}: {}, against {} without projections.", *plan.chosen, marks, base);
    if (const std::string indexes = join(plan.uses.projection_indexes); !indexes.empty())
        return plan.marks_read ? fmt::format("Reads the table: {} of {}, with {} as an index.",
                                             counted(*plan.marks_read, "mark"), format_count(plan.total_marks), indexes)
                               : fmt::format("Reads the table: at most {}, with {} as an index.", marks, indexes);
    if (plan.marks != plan.base_marks)
        return fmt::format("Reads the table: {}, against {} without projections as filters.", marks, base);
    return fmt::format("Reads the table: {} of {}.", marks, format_count(plan.total_marks));
}

/// Solid for the plan that is followed, with a darker end for the marks that a projection leaves to the table.
std::string marks_bar(uint64_t own, uint64_t from_table, uint64_t longest, bool is_read) {
    constexpr size_t cells = 30;
    return block_bar(own, longest, cells, is_read ? "█" : "░") +
           block_bar(from_table, longest, cells, is_read ? "▓" : "░");
}

/// Names each key and index that rules marks of the table out.
void print_cuts(const Plan& plan) {
    std::vector<std::string> cuts;
    for (size_t i = 1; i < plan.steps.size(); ++i)
        if (plan.steps[i].marks < plan.steps[i - 1].marks)
            cuts.push_back("to " + format_count(plan.steps[i].marks) + " by " + plan.steps[i].name);
    if (!cuts.empty())
        print_hanging("", "The table's " + counted(plan.steps.front().marks, "mark is", "marks are") + " cut " +
                              join(cuts, ", then ") + '.');
}

void print_marks_chart(const Plan& plan) {
    uint64_t longest = std::max<uint64_t>(1, plan.base_marks.value_or(0));
    for (const Candidate& candidate : plan.candidates)
        longest = std::max(longest, candidate.cost ? candidate.cost->marks() : 0);
    const bool reads_table = !plan.reads.empty() && plan.reads.back().projection.empty();
    TextTable chart("llrl", {"", "use", "marks", ""});
    chart.add({"(table)", reads_table ? styled(plan.chosen ? "partly" : "read", Style::green) : "unused",
               format_count(plan.base_marks.value_or(0)),
               marks_bar(plan.base_marks.value_or(0), 0, longest, !plan.chosen)});
    for (const Candidate& candidate : plan.candidates) {
        const auto& cost = candidate.cost;
        const std::string use = candidate.role == ProjectionRole::read     ? styled("read", Style::green)
                                : candidate.role == ProjectionRole::filter ? styled("filter", Style::cyan)
                                                                           : "unused";
        chart.add({printable(candidate.name) + (candidate.hypothetical ? " (what-if)" : ""), use,
                   cost ? format_count(cost->marks()) : "-",
                   cost ? marks_bar(cost->projection_marks, cost->uncovered_marks, longest,
                                    candidate.role == ProjectionRole::read)
                        : ""});
    }
    chart.print(2);
}

void print_uncovered_parts(const TableIndexes& table, const ProjectionCost& cost, bool verbose) {
    const size_t shown = verbose ? cost.uncovered.size() : std::min<size_t>(cost.uncovered.size(), 3);
    std::vector<std::string> items;
    for (const UncoveredPart& part : std::span(cost.uncovered).first(shown))
        items.push_back(fmt::format("{} ({}{})", table.parts[part.part].name.to_string(), counted(part.marks, "mark"),
                                    part.broken ? ", broken" : ""));
    if (shown < cost.uncovered.size())
        items.push_back(format_count(cost.uncovered.size() - shown) + " more");
    print_hanging("    ", "not covered: " + join(items));
    if (cost.marks_if_materialized)
        print_hanging("    ", "after parts materialize: about " + counted(*cost.marks_if_materialized, "mark"));
}

void print_candidate_reason(const TableIndexes& table, const Plan& plan, const Candidate& candidate, bool verbose) {
    const bool is_index = std::ranges::count(plan.uses.projection_indexes, candidate.name) != 0;
    print_line("  " + styled(printable(candidate.name), Style::bold));
    print_hanging("    ", candidate.reason);
    if (is_index)
        print_hanging("    ", "used as an index: it finds the rows to read in the table");
    if (candidate.role == ProjectionRole::filter && candidate.parts_excluded != 0)
        print_hanging("    ", "used as a filter: its index rules out " + counted(candidate.parts_excluded, "part"));
    if (candidate.cost && candidate.hypothetical)
        print_hanging("    ", "it would read " + counted(candidate.cost->rows, "row"));
    if (candidate.cost && !candidate.cost->uncovered.empty())
        print_uncovered_parts(table, *candidate.cost, verbose);
    if (!candidate.remedy.empty())
        print_hanging("    ", "to use it: " + candidate.remedy);
}

void print_steps(const Plan& plan) {
    TextTable steps("lrr", {"left after", "parts", "marks"});
    for (const PruningStep& step : plan.steps)
        steps.add({printable(step.name), format_count(step.parts), format_count(step.marks)});
    print_line();
    steps.print(2);
}

void print_ranges(const TableIndexes& table, const Plan& plan) {
    for (const PlanRead& read : plan.reads) {
        print_line(
            fmt::format("\n  Marks read from {}", read.projection.empty() ? "the table" : printable(read.projection)));
        for (const PartRead& part : read.parts) {
            std::vector<std::string> ranges;
            for (const MarkRange& range : part.ranges)
                ranges.push_back(fmt::format("[{},{})", range.begin, range.end));
            print_hanging("    " + table.parts[part.part].name.to_string() + "  ", join(ranges, " "));
        }
    }
}

void print_scan(const TableIndexes& table, const Plan& plan, bool verbose) {
    print_line(styled(wrap(printable(plan_headline(plan)), 0), Style::bold));
    if (plan.has_data && plan.marks)
        print_cuts(plan);
    if (!plan.has_data) {
        for (const Candidate& candidate : plan.candidates)
            print_candidate_reason(table, plan, candidate, verbose);
    } else if (plan.marks && !plan.candidates.empty()) {
        print_line();
        print_marks_chart(plan);
        print_line();
        for (const Candidate& candidate : plan.candidates)
            print_candidate_reason(table, plan, candidate, verbose);
    } else if (plan.marks) {
        print_line("The table has no projections; --what-if tries one.");
    }
    if (plan.has_data && (verbose || !table.hypothetical_indexes.empty()))
        print_steps(plan);
    if (plan.has_data && verbose)
        print_ranges(table, plan);
    print_line();
}

void print_plan_text(const QueryPlan& plan, bool verbose) {
    if (plan.failure)
        print_hanging(styled("Fails: ", Style::red), plan.failure->code + ": " + plan.failure->cause);
    for (size_t i = 0; i < plan.scans.size(); ++i) {
        const Scan& scan = plan.scans[i];
        const char* purpose = scan.stage == ReadStage::main  ? ""
                              : scan.stage == ReadStage::set ? ", for a set"
                                                             : ", while the query is planned";
        if (plan.scans.size() > 1)
            print_line(
                fmt::format("Read {} of {}: {}{}", i + 1, plan.scans.size(), printable(scan.table->name), purpose));
        print_scan(*scan.table, scan.plan, verbose);
    }
    if (plan.scans.size() > 1 && plan.marks)
        print_line(styled(fmt::format("In all, {} of {}.", counted(*plan.marks, "mark"), printable(plan.table().name)),
                          Style::bold));
    for (const std::string& cause : plan.inexact)
        print_hanging(styled("Inexact: ", Style::yellow), cause);
    for (const std::string& warning : plan.warnings)
        print_hanging(styled("Warning: ", Style::yellow), warning);
}

void print_query_lines(const GateReport& report) {
    const PlannedWorkload& workload = report.workload;
    const std::string failed = styled("FAIL", Style::red);
    TextTable lines("lll");
    for (size_t i = 0; i < workload.queries.size(); ++i) {
        const QueryVerdict& verdict = report.verdicts[i];
        lines.add({verdict.failures.empty() ? styled("ok", Style::green) : failed,
                   label_of(workload.queries[i].query, workload),
                   printable(plan_summary(workload.queries[i], verdict))});
    }
    for (const RejectedQuery& rejected : workload.rejected)
        lines.add({failed, label_of(rejected.query, workload), "cannot be planned"});
    lines.print();
    std::set<std::string> said;
    for (const PlannedQuery& planned : workload.queries)
        for (const auto& [label, texts] :
             {std::pair("Inexact", &planned.plan().inexact), std::pair("Warning", &planned.plan().warnings)})
            for (const std::string& text : *texts)
                if (said.insert(text).second)
                    print_hanging(styled(label + std::string(": "), Style::yellow),
                                  label_of(planned.query, workload) + ": " + text);
}

} // namespace

void print_plans_text(const GateReport& report, bool verbose) {
    const PlannedWorkload& workload = report.workload;
    const bool has_several = workload.queries.size() + workload.rejected.size() > 1;
    if (has_several && !verbose)
        print_query_lines(report);
    for (const PlannedQuery& planned :
         std::span(workload.queries).first(has_several && !verbose ? 0 : workload.queries.size())) {
        if (has_several || workload.is_log)
            print_line(
                styled(query_excerpt(label_of(planned.query, workload) + ": " + planned.query.text, terminal_width()),
                       Style::cyan));
        print_plan_text(planned.plan(), verbose);
    }
    for (const std::string& line : describe_skipped(workload))
        print_hanging("", line);
    if (has_several)
        print_line(styled(gate_summary(report), Style::bold));
}

} // namespace parts::cli
