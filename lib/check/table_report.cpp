#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/install/live_table.h"
#include "lib/table/completeness.h"
#include "lib/table/storage_check.h"

#include <algorithm>

namespace parts {
namespace {

Finding broken_projection_finding(const CheckedTable& table, const PartVerdict& verdict,
                                  const std::string& projection) {
    const std::string name = quote_name_if_needed(projection);
    const bool is_declared = !table.definition || table.definition->find_projection(projection) != nullptr;
    // A server builds a projection from the deleted rows too, as long as the part has them.
    const std::string statements = std::string(verdict.has_row_mask ? "APPLY DELETED MASK, then " : "") +
                                   "CLEAR PROJECTION " + name + ", then MATERIALIZE PROJECTION " + name;
    return {.kind = FindingKind::broken_projection,
            .projection = projection,
            .cause = "projection " + name + " is broken, but its parent has every row",
            .remedy = is_declared ? "rebuild it here, or on the server with ALTER TABLE ... " + statements
                                  : "write the part without the projection",
            .rows_at_risk = false};
}

/// Findings that are no damage are said once, with the parts that they hold for.
class CommonFindings {
public:
    void add(const Finding& finding, const std::string& part) {
        std::vector<std::string>& parts = by_cause_.try_emplace(finding.cause, finding).first->second.parts;
        if (parts.empty() || parts.back() != part)
            parts.push_back(part);
    }

    void move_to(std::vector<Finding>& findings) {
        for (auto& [cause, finding] : by_cause_)
            findings.push_back(std::move(finding));
    }

private:
    std::map<std::string, Finding> by_cause_;
};

void add_part(const CheckedTable& table, const BlockCoverage& coverage, size_t part, CommonFindings& unchecked,
              TableReport& report) {
    const std::string& entry = table.found.parts[part].entry;
    if (!table.verdicts[part])
        return unchecked.add({.kind = FindingKind::not_checked,
                              .cause = "parts that a running server removed during the check",
                              .remedy = "check again, or check a FREEZE copy"},
                             entry);
    const PartVerdict& verdict = *table.verdicts[part];
    ++report.parts;
    report.rows += verdict.rows.value_or(0);
    report.bytes += verdict.bytes;
    report.broken_parts += verdict.is_broken ? 1 : 0;
    const size_t first = report.findings.size();
    const bool is_closed = !verdict.is_broken && !verdict.is_readable;
    for (Finding finding : verdict.findings) {
        finding.is_undecided = is_closed || finding.remedy == zone_doubt({}).remedy;
        if (finding.kind == FindingKind::not_checked)
            unchecked.add(finding, entry);
        else
            report.findings.push_back(std::move(finding));
    }
    if (verdict.is_broken)
        report.findings.push_back(judge_broken_part(table, coverage, part));
    else
        for (const std::string& projection : verdict.broken_projections)
            report.findings.push_back(broken_projection_finding(table, verdict, projection));
    for (Finding& finding : std::span(report.findings).subspan(first))
        finding.part = entry;
}

void add_limits_of_the_run(const CheckedTable& table, std::vector<Finding>& findings) {
    const auto add = [&](std::string what, std::string remedy) {
        findings.push_back({.kind = FindingKind::not_checked, .cause = std::move(what), .remedy = std::move(remedy)});
    };
    const std::string needs_definition =
        "sort order, indexes, partitions and whether projections agree with their parents";
    const Error* why = table.found.why_unknown(Fact::definition);
    if (table.options.depth == CheckDepth::sizes)
        add("the content of the files, since only their sizes were compared", "run a full check");
    else if (why != nullptr && !table.found.definition_file.path.empty())
        add(needs_definition + ", since the definition cannot be used: " + why->message(),
            "give a definition with --schema");
    else if (!table.definition)
        add(needs_definition + ", since there is no definition", "give the table's CREATE statement with --schema");
    else if (!table.found.projection.empty())
        add("whether the projection agrees with its parent", "check the parent part");
}

void add_storage_findings(const CheckedTable& table, const StorageFindings& outcome, std::vector<Finding>& findings) {
    FindingLog log(table.found.directory);
    for (const Error& error : outcome.damage)
        log.add(FindingKind::broken_table_file, error);
    for (const Error& error : outcome.notes)
        log.add(FindingKind::harmless_fault, Error::damaged(error.cause, error.remedy).in(error.file));
    const auto not_checked = [&](Error error) {
        error.kind = error.kind == ErrorKind::unreadable ? error.kind : ErrorKind::refused;
        log.add(FindingKind::not_checked, error);
    };
    std::ranges::for_each(outcome.not_checked, not_checked);
    for (const Error& error : outcome.undecided)
        log.add(
            {.kind = FindingKind::not_checked, .cause = error.message(), .remedy = error.remedy, .is_undecided = true});
    const auto is_damage = [&](const Error& why) {
        return std::ranges::count(outcome.damage, why.cause, &Error::cause) != 0;
    };
    for (const Unknown& unknown : table.found.unknowns)
        if ((unknown.fact == Fact::all_parts && !is_damage(unknown.why)) ||
            (unknown.fact == Fact::pending_changes && !asks_keeper(table)))
            not_checked(unknown.why);
    std::ranges::move(log.take(), std::back_inserter(findings));
}

std::optional<Error> reason_to_doubt(const TableSnapshot& table, const std::vector<Finding>& findings) {
    if (std::optional<Error> why = why_parts_may_be_missing(table))
        return why;
    const auto undecided = std::ranges::find_if(findings, [](const Finding& finding) {
        return finding.is_undecided && finding.kind == FindingKind::not_checked;
    });
    if (undecided == findings.end())
        return std::nullopt;
    return Error::refused(undecided->cause, undecided->remedy);
}

} // namespace

size_t TableReport::count(Severity severity) const {
    return std::ranges::count(findings, severity, &Finding::severity);
}

bool TableReport::has_unreadable_files() const {
    return std::ranges::any_of(findings, &Finding::is_unreadable);
}

TableReport report_on(const CheckedTable& table, const StorageFindings& outcome) {
    const TableSnapshot& found = table.found;
    TableReport report{.name = found.name,
                       .directory = found.directory,
                       .live_directory = table.is_live() ? live_directory(found) : ""};
    const BlockCoverage coverage(table);
    CommonFindings unchecked;
    for (size_t i = 0; i < found.parts.size(); ++i)
        if (table.is_subject(i))
            add_part(table, coverage, i, unchecked, report);
    if (found.is_whole && !found.is_detached) {
        find_intersecting_parts(table, report.findings);
        check_table_files(table, report.findings);
    }
    add_table_notes(table, coverage, report.findings);
    check_installs(table, report.findings);
    check_against_keeper(table, report.findings);
    if (report.parts != 0)
        add_limits_of_the_run(table, report.findings);
    add_storage_findings(table, outcome, report.findings);
    unchecked.move_to(report.findings);
    report.doubt = unless_partial_is_allowed(found, reason_to_doubt(found, report.findings));
    return report;
}

} // namespace parts
