#include "cli/json_writer.h"
#include "cli/opening.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "lib/check/triage.h"
#include "lib/wording/wording.h"

namespace parts::cli {
namespace {

struct SeverityView {
    Severity severity;
    std::string_view json_key;
    std::string_view title;
    Style style;
};
constexpr SeverityView severity_views[] = {{Severity::damage, "findings", "Damage", Style::red},
                                           {Severity::note, "notes", "Notes", Style::yellow},
                                           {Severity::not_checked, "not_checked", "Not checked", Style::dim}};

void write_finding(JsonWriter& json, const Finding& finding) {
    const auto text_or_null = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
    json.begin_object()
        .field("kind", name_of(finding.kind))
        .field("part", text_or_null(finding.part))
        .field("projection", text_or_null(finding.projection))
        .field("file", text_or_null(finding.file))
        .field("offset", finding.offset)
        .field("cause", finding.cause)
        .field("remedy", text_or_null(finding.remedy))
        .field("commands", finding.commands)
        .field("parts", finding.parts);
    if (finding.bytes)
        json.field("bytes", finding.bytes);
    if (finding.shared_blocks)
        json.field("min_block_number", finding.shared_blocks->first)
            .field("max_block_number", finding.shared_blocks->second);
    if (finding.rows_at_risk)
        json.field("rows_at_risk", finding.rows_at_risk);
    if (finding.duplicates_rows)
        json.field("duplicates_rows", finding.duplicates_rows);
    json.end();
}

void write_check_reports(const std::vector<TableReport>& reports, bool is_sound) {
    JsonWriter json;
    json.begin_object().field("ok", is_sound).key("tables").begin_array();
    for (const TableReport& report : reports) {
        json.begin_object()
            .field("name", report.name)
            .field("path", report.directory)
            .field("checked_parts", report.parts)
            .field("broken_parts", report.broken_parts)
            .field("rows", report.rows)
            .field("bytes_on_disk", report.bytes);
        for (const SeverityView& view : severity_views) {
            json.key(view.json_key).begin_array();
            for (const Finding& finding : report.findings)
                if (severity_of(finding.kind) == view.severity)
                    write_finding(json, finding);
            json.end();
        }
        json.end();
    }
    json.end().end();
}

/// The faults in the files of a broken part or projection share the remedy of the finding that sums them up.
bool is_summed_up_later(const Finding& finding) {
    return finding.kind == FindingKind::broken_file || finding.kind == FindingKind::wrong_marks ||
           (!finding.projection.empty() && finding.kind < FindingKind::broken_part &&
            finding.kind != FindingKind::undeclared_projection);
}

void print_finding(const Finding& finding) {
    constexpr size_t indent = 4;
    std::string place = finding.part + (finding.part.empty() || finding.file.empty() ? "" : "/") + finding.file;
    if (finding.offset)
        place += ", byte " + std::to_string(*finding.offset);
    std::string text = (place.empty() ? "" : place + ": ") + finding.cause;
    if (finding.kind == FindingKind::not_checked && !finding.parts.empty())
        text += " (" + counted(finding.parts.size(), "part") + ')';
    print_line("  " + wrap(printable(text), indent));
    if (!finding.remedy.empty() && !is_summed_up_later(finding))
        print_line("    " + wrap("remedy: " + printable(finding.remedy), indent));
    for (const std::string& command : finding.commands)
        print_line("      " + styled(printable(command), Style::cyan));
}

/// A part whose files are all empty takes one entry, not one for each file.
std::vector<Finding> with_like_faults_joined(const std::vector<Finding>& findings) {
    std::vector<Finding> joined;
    for (const Finding& finding : findings) {
        if (!joined.empty() && finding.kind == FindingKind::broken_file && joined.back().kind == finding.kind &&
            joined.back().part == finding.part && joined.back().cause == finding.cause &&
            joined.back().offset == finding.offset)
            joined.back().file += ", " + finding.file;
        else
            joined.push_back(finding);
    }
    return joined;
}

void print_check_report(const TableReport& report) {
    const size_t damage = report.count(Severity::damage);
    print_line(styled(printable(report.name), Style::bold) + ": " +
               (damage == 0 ? styled("no damage", Style::green) : styled(counted(damage, "finding"), Style::red)) +
               " in " + counted(report.parts, "part") +
               (report.broken_parts != 0 ? ", " + format_count(report.broken_parts) + " broken" : "") + " (" +
               counted(report.rows, "row") + ", " + format_bytes(report.bytes) + ')');
    for (const SeverityView& view : severity_views) {
        if (report.count(view.severity) == 0)
            continue;
        print_line();
        print_line(styled(view.title, view.style));
        for (const Finding& finding : with_like_faults_joined(report.findings))
            if (severity_of(finding.kind) == view.severity)
                print_finding(finding);
    }
}

std::vector<TableReport> check_with_progress(const Invocation& invocation) {
    ProgressBar bar;
    const CheckOptions options{.depth = invocation.has("--quick") ? CheckDepth::sizes : CheckDepth::full,
                               .progress = [&](uint64_t done, uint64_t total) { bar.update("checking", done, total); }};
    return check_tables(open_tables(invocation.paths, open_options(invocation)), options);
}

int run_check(const Invocation& invocation) {
    const std::vector<TableReport> reports = check_with_progress(invocation);
    bool is_sound = true;
    for (const TableReport& report : reports)
        is_sound = is_sound && report.count(Severity::damage) == 0;
    if (invocation.wants_json()) {
        write_check_reports(reports, is_sound);
    } else {
        for (const TableReport& report : reports) {
            print_check_report(report);
            if (!report.findings.empty() && &report != &reports.back())
                print_line();
        }
    }
    return is_sound ? exit_yes : exit_no;
}

} // namespace

Command check_command() {
    return {.name = "check",
            .summary = "Find all damage in parts, tables or a whole server, with remedies",
            .example = "parts check /var/lib/clickhouse",
            .options = {{"--quick", "", "Compare the files' sizes only"}},
            .run = run_check};
}

} // namespace parts::cli
