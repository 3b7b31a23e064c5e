#include "cli/views/check_views.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t finding_indent = 4;
/// Beyond these, the rest is shown only on request.
constexpr size_t most_groups = 12;
constexpr size_t most_commands = 6;
constexpr size_t most_sound_tables = 20;
/// Fewer parts with like findings than this are each shown in full.
constexpr size_t least_like_parts = 4;

/// The faults in the files of a broken part or projection share the remedy of the finding that sums them up.
bool is_summed_up_later(const Finding& finding) {
    return finding.kind == FindingKind::broken_file || finding.kind == FindingKind::wrong_marks ||
           (!finding.projection.empty() && !finding.file.empty() && finding.severity() == Severity::damage &&
            finding.kind != FindingKind::undeclared_projection);
}

/// The findings of one part, or one about no single part.
using Entry = std::vector<Finding>;

/// Files of one part that have the same fault take one line.
std::vector<Entry> entries_of(const TableReport& report, Severity severity) {
    std::vector<Entry> entries;
    for (const Finding& finding : report.findings) {
        if (finding.severity() != severity)
            continue;
        Finding* last = entries.empty() ? nullptr : &entries.back().back();
        if (last == nullptr || finding.part.empty() || last->part != finding.part ||
            finding.kind == FindingKind::intersecting_parts)
            entries.push_back({finding});
        else if (finding.kind == FindingKind::broken_file && last->kind == finding.kind &&
                 last->cause == finding.cause && last->offset == finding.offset)
            last->file += ", " + finding.file;
        else
            entries.back().push_back(finding);
    }
    return entries;
}

/// The words that have no digit: not those that are counts, values or names of parts.
std::string words_of(std::string_view text) {
    std::string words;
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
        end = std::min(text.find(' ', begin), text.size());
        if (const std::string_view word = text.substr(begin, end - begin);
            word.find_first_of("0123456789") == word.npos)
            words += word;
    }
    return words;
}

/// Equal for entries that differ only in their parts, offsets and counts.
std::string likeness_of(const Entry& entry) {
    std::string text;
    for (const Finding& finding : entry) {
        text += std::string(name_of(finding.kind)) + '\n' + finding.file + '\n';
        if (finding.part.empty())
            text += finding.cause;
        else if (finding.kind == FindingKind::broken_part || finding.kind == FindingKind::detached_part)
            text += finding.kind == FindingKind::detached_part ? finding.remedy
                    : finding.rows_at_risk == true             ? "1"
                                                               : "0";
        else
            text += words_of(finding.cause);
    }
    return text;
}

struct Group {
    const Entry* first;
    std::vector<std::string> other_parts;
};

std::vector<Group> group_like_entries(const std::vector<Entry>& entries, bool lists_all) {
    std::map<std::string, size_t> counts;
    for (const Entry& entry : entries)
        ++counts[likeness_of(entry)];
    std::vector<Group> groups;
    std::map<std::string, size_t> positions;
    for (const Entry& entry : entries) {
        const std::string likeness = likeness_of(entry);
        const auto [known, is_new] = positions.try_emplace(likeness, groups.size());
        if (is_new || lists_all || counts[likeness] < least_like_parts)
            groups.push_back({&entry});
        else
            groups[known->second].other_parts.push_back(entry.front().part);
    }
    return groups;
}

class ReportPrinter {
public:
    ReportPrinter(const CommandOptions& options, bool lists_all) : options_(options), lists_all_(lists_all) {}

    void print_tables(const std::vector<TableReport>& reports) {
        const auto is_sound = [](const TableReport& report) {
            return report.count(Severity::damage) == 0 && !report.has_unreadable_files() && !report.doubt &&
                   std::ranges::none_of(report.findings, [](const Finding& note) { return note.rows_at_risk == true; });
        };
        const size_t sound = std::ranges::count_if(reports, is_sound);
        const bool shows_sound = lists_all_ || sound <= most_sound_tables;
        for (const TableReport& report : reports)
            if (shows_sound || !is_sound(report))
                print_table(report);
        if (!shows_sound)
            leave_out(counted(sound, "table") + " without damage, and any notes on them");
    }

    void print_verdict(const std::vector<TableReport>& reports) const {
        uint64_t parts = 0, broken = 0, at_risk = 0, damaged = 0, unreadable = 0, unchecked = 0;
        for (const TableReport& report : reports) {
            parts += report.parts;
            broken += report.broken_parts;
            at_risk += std::ranges::count_if(report.findings, [](const Finding& finding) {
                return finding.rows_at_risk == true && finding.kind != FindingKind::broken_covered_part;
            });
            damaged += report.count(Severity::damage) != 0 ? 1 : 0;
            unreadable += report.has_unreadable_files() ? 1 : 0;
            unchecked += report.count(Severity::not_checked) != 0 ? 1 : 0;
        }
        std::string details = counted(parts, "part") + " checked";
        if (broken != 0)
            details += ", " + format_count(broken) + " broken";
        if (at_risk != 0)
            details += ", " + format_count(at_risk) + " with rows at risk";
        if (unchecked != 0)
            details +=
                "; " + counted(unchecked, "table") + (unreadable != 0 ? " not fully read" : " not fully checked");
        const std::string tables = counted(reports.size(), "table");
        const bool has_doubt = verdict_on(reports).doubt.has_value();
        if (!ends_with_gap_)
            print_line();
        print_line(damaged != 0      ? styled("Damage in " + format_count(damaged) + " of " + tables, Style::red)
                   : unreadable != 0 ? styled("No damage seen, but some files could not be read", Style::yellow)
                   : has_doubt ? styled("No verdict, since some things could not be seen or understood", Style::yellow)
                               : styled("No damage in " + tables, Style::green));
        print_line(wrap(details + '.', 0));
        if (has_left_out_)
            print_line("--all lists everything.");
    }

private:
    void leave_out(const std::string& what, size_t indent = 0) {
        has_left_out_ = true;
        ends_with_gap_ = false;
        print_line(std::string(indent, ' ') + styled(wrap(printable("... and " + what), indent), Style::dim));
    }

    void print_table(const TableReport& report) {
        const size_t damage = report.count(Severity::damage);
        print_line(styled(printable(report.name), Style::bold) + ": " +
                   (damage == 0 ? styled("no damage", Style::green) : styled(counted(damage, "finding"), Style::red)) +
                   " in " + counted(report.parts, "part") +
                   (report.broken_parts != 0 ? ", " + format_count(report.broken_parts) + " broken" : "") + " (" +
                   counted(report.rows, "row") + ", " + format_bytes(report.bytes) + ')');
        for (const SeverityView& view : severity_views)
            print_section(view, entries_of(report, view.severity));
        ends_with_gap_ = !report.findings.empty();
        if (ends_with_gap_)
            print_line();
    }

    void print_section(const SeverityView& view, const std::vector<Entry>& entries) {
        if (entries.empty())
            return;
        print_line();
        print_line(styled(view.title, view.severity == Severity::damage ? Style::red
                                      : view.severity == Severity::note ? Style::yellow
                                                                        : Style::dim));
        const std::vector<Group> groups = group_like_entries(entries, lists_all_);
        size_t shown = 0;
        for (const Group& group :
             std::span(groups).first(lists_all_ ? groups.size() : std::min(groups.size(), most_groups))) {
            for (const Finding& finding : *group.first)
                print_finding(finding);
            if (!group.other_parts.empty())
                leave_out(counted(group.other_parts.size(), "part") + " like it: " + join_first(group.other_parts), 2);
            shown += 1 + group.other_parts.size();
        }
        if (shown != entries.size())
            leave_out(format_count(entries.size() - shown) + " more", 2);
    }

    void print_finding(const Finding& finding) {
        std::string place = finding.part + (finding.part.empty() || finding.file.empty() ? "" : "/") + finding.file;
        if (finding.offset)
            place += ", byte " + std::to_string(*finding.offset);
        const bool is_unchecked = finding.kind == FindingKind::not_checked;
        std::string text = (place.empty() || is_unchecked ? "" : place + ": ") + finding.cause;
        if (is_unchecked && !finding.parts.empty())
            text += " (" + (finding.parts.size() == 1 ? finding.parts.front() : counted(finding.parts.size(), "part")) +
                    ')';
        print_line("  " + wrap(printable(text), finding_indent));
        if (!finding.remedy.empty() && !is_summed_up_later(finding))
            print_line("    " + wrap("remedy: " + printable(finding.remedy), finding_indent));
        // Half of a repair is worse than none.
        const std::vector<std::string> commands = command_lines(finding, options_);
        if (!lists_all_ && commands.size() > most_commands)
            return leave_out(counted(commands.size(), "command"), finding_indent);
        for (const std::string& command : commands)
            print_line("      " + styled(printable(command), Style::cyan));
    }

    const CommandOptions& options_;
    bool lists_all_;
    bool has_left_out_ = false;
    bool ends_with_gap_ = false;
};

} // namespace

void print_check_reports(const std::vector<TableReport>& reports, const CommandOptions& options, bool lists_all) {
    ReportPrinter printer(options, lists_all);
    printer.print_tables(reports);
    printer.print_verdict(reports);
}

} // namespace parts::cli
