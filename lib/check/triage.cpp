#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/check/checked_table.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <atomic>

namespace parts {
namespace {

struct PartJob {
    CheckedTable* table;
    size_t part;
    CheckDepth depth;
};

void run_part_jobs(const std::vector<PartJob>& jobs, const CheckOptions& options) {
    std::atomic<uint64_t> done = 0;
    parallel_for(jobs.size(), [&](size_t i) {
        const auto& [table, part, depth] = jobs[i];
        table->verdicts[part] = check_part(table->found.parts[part].place, table->definition, depth);
        if (options.progress)
            options.progress(++done, jobs.size());
    });
}

bool is_subject(const FoundTable& table, const FoundPart& part) {
    return part.selected || (table.is_whole && (table.is_detached || part.state == PartState::active));
}

/// The parts asked about get the full check. Of the others, the notes need only the metadata.
std::vector<PartJob> first_jobs(std::vector<CheckedTable>& tables) {
    std::vector<PartJob> jobs;
    for (CheckedTable& table : tables) {
        for (size_t i = 0; i < table.found.parts.size(); ++i) {
            const FoundPart& part = table.found.parts[i];
            if (is_subject(table.found, part))
                jobs.push_back({&table, i, table.options.depth});
            else if (table.found.is_whole && part.state != PartState::temporary)
                jobs.push_back({&table, i, CheckDepth::sizes});
        }
    }
    return jobs;
}

/// The parts that a broken one covers are about to be relied on.
std::vector<PartJob> fallback_jobs(std::vector<CheckedTable>& tables) {
    std::vector<PartJob> jobs;
    for (CheckedTable& table : tables) {
        std::set<std::string> broken;
        for (const size_t i : table.in_state(PartState::active))
            if (table.is_broken(i))
                broken.insert(table.found.parts[i].entry);
        for (const size_t i : table.in_state(PartState::covered))
            if (broken.contains(table.found.parts[i].covered_by) && !is_subject(table.found, table.found.parts[i]) &&
                (table.options.depth == CheckDepth::full || !table.verdicts[i]))
                jobs.push_back({&table, i, table.options.depth});
    }
    return jobs;
}

Finding broken_projection_finding(const CheckedTable& table, size_t part, const std::string& projection) {
    const bool is_declared = !table.definition || table.definition->find_projection(projection) != nullptr;
    Finding finding{.kind = FindingKind::broken_projection,
                    .projection = projection,
                    .cause =
                        "projection " + quote_name_if_needed(projection) + " is broken, but its parent has every row",
                    .remedy = "merge the part, which drops the projection",
                    .rows_at_risk = false};
    if (is_declared) {
        const std::string name = quote_name_if_needed(projection);
        finding.remedy = "rebuild it: on the server with ALTER TABLE ... CLEAR PROJECTION " + name +
                         ", then MATERIALIZE PROJECTION " + name + ", or here in a copy of the part";
        finding.commands = {table.parts_command("materialize", table.found.parts[part].place.directory) +
                            " --projection " + shell_quote(projection) + " --output rebuilt"};
    }
    return finding;
}

/// Says each thing that was not checked once, with the parts it holds for.
void add_not_checked(const CheckedTable& table, std::map<std::string, Finding> unchecked, TableReport& report) {
    const auto add = [&](std::string what, std::string remedy) {
        report.findings.push_back(
            {.kind = FindingKind::not_checked, .cause = std::move(what), .remedy = std::move(remedy)});
    };
    const std::string needs_definition =
        "sort order, indexes, partitions and whether projections agree with their parents";
    if (report.parts == 0)
        return;
    if (table.options.depth == CheckDepth::sizes)
        add("the content of the files, since --quick compares sizes only", "run again without --quick");
    else if (!table.found.definition && !table.found.definition_file.path.empty())
        add(needs_definition +
                ", since the definition cannot be used: " + table.found.why_unknown(Fact::definition)->message(),
            "give a definition with --schema");
    else if (!table.definition)
        add(needs_definition + ", since there is no definition", "give the table's CREATE statement with --schema");
    else if (!table.found.projection.empty())
        add("whether the projection agrees with its parent", "check the parent part");
    for (auto& [cause, finding] : unchecked)
        report.findings.push_back(std::move(finding));
}

TableReport report_on(CheckedTable& table) {
    TableReport report{.name = table.found.name, .directory = table.found.directory};
    std::map<size_t, Finding> judgements = judge_broken_parts(table);
    std::map<std::string, Finding> unchecked;
    for (size_t i = 0; i < table.found.parts.size(); ++i) {
        const FoundPart& part = table.found.parts[i];
        if (!is_subject(table.found, part))
            continue;
        const PartVerdict& verdict = table.verdicts[i].value();
        ++report.parts;
        report.rows += verdict.rows.value_or(0);
        report.bytes += verdict.bytes;
        report.broken_parts += verdict.is_broken ? 1 : 0;
        const size_t first = report.findings.size();
        for (const Finding& finding : verdict.findings) {
            if (finding.kind != FindingKind::not_checked)
                report.findings.push_back(finding);
            else if (auto& parts = unchecked.try_emplace(finding.cause, finding).first->second.parts;
                     parts.empty() || parts.back() != part.entry)
                parts.push_back(part.entry);
        }
        if (verdict.is_broken)
            report.findings.push_back(std::move(judgements.at(i)));
        else
            for (const std::string& projection : verdict.broken_projections)
                report.findings.push_back(broken_projection_finding(table, i, projection));
        for (Finding& finding : std::span(report.findings).subspan(first))
            finding.part = part.entry;
    }
    if (table.found.is_whole && !table.found.is_detached) {
        find_intersecting_parts(table, report.findings);
        check_table_files(table, report.findings);
    }
    add_table_notes(table, report.findings);
    add_not_checked(table, std::move(unchecked), report);
    return report;
}

} // namespace

std::vector<size_t> CheckedTable::in_state(PartState state) const {
    std::vector<size_t> positions;
    for (size_t i = 0; i < found.parts.size(); ++i)
        if (found.parts[i].state == state)
            positions.push_back(i);
    return positions;
}

std::vector<PartName> CheckedTable::names_of(const std::vector<size_t>& positions) const {
    std::vector<PartName> names;
    names.reserve(positions.size());
    for (const size_t i : positions)
        names.push_back(found.parts[i].place.name);
    return names;
}

std::vector<std::string> CheckedTable::entries_of(const std::vector<size_t>& positions) const {
    std::vector<std::string> entries;
    entries.reserve(positions.size());
    for (const size_t i : positions)
        entries.push_back(found.parts[i].entry);
    return entries;
}

std::string CheckedTable::parts_command(std::string_view command, const std::string& path) const {
    return "parts " + std::string(command) + ' ' + shell_quote(path) +
           (found.has_given_definition ? " --schema " + shell_quote(found.definition_file.path) : "");
}

std::vector<std::string> CheckedTable::detach_commands(size_t part, std::string_view reason) const {
    const std::string detached = found.directory + "/detached";
    if (found.is_snapshot || found.is_detached || !found.projection.empty() || !is_directory(detached))
        return {};
    return {"mv -nT " + shell_quote(found.parts[part].place.directory) + ' ' +
            shell_quote(detached + '/' + std::string(reason) + '_' + found.parts[part].entry)};
}

size_t TableReport::count(Severity severity) const {
    return std::ranges::count(findings, severity, [](const Finding& finding) { return severity_of(finding.kind); });
}

std::vector<TableReport> check_tables(const std::vector<TableSnapshot>& tables, const CheckOptions& options) {
    std::vector<CheckedTable> checked;
    checked.reserve(tables.size());
    for (const TableSnapshot& table : tables)
        checked.push_back({table, table.definition_of_places(), options,
                           std::vector<std::optional<PartVerdict>>(table.parts.size())});
    run_part_jobs(first_jobs(checked), options);
    run_part_jobs(fallback_jobs(checked), options);
    std::vector<TableReport> reports;
    reports.reserve(checked.size());
    for (CheckedTable& table : checked)
        reports.push_back(report_on(table));
    return reports;
}

} // namespace parts
