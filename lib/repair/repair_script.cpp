#include "lib/repair/repair_script.h"

#include "lib/repair/repair_table.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

constexpr std::string_view repair_script_usage = R"(
# Run it with the server stopped, as root or as the user that owns the data. It deletes nothing, and it can be run again.
# Its exit status is that of the check at its end.
)";

std::string command_line(const std::vector<std::string>& arguments, const CommandOptions& options) {
    std::string line = "parts";
    for (const std::vector<std::string>* words : {&arguments, &options})
        for (const std::string& word : *words)
            line += ' ' + shell_quote(word);
    return line;
}

/// No name can end the comment and start a command.
std::string comment(std::string text) {
    std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
    return "# " + text + '\n';
}

std::string describe(const Finding& finding) {
    const std::string place = finding.part.empty() ? finding.file : finding.part;
    return (place.empty() ? "" : place + ": ") + finding.cause;
}

/// Other notes offer a choice, such as a backfill, and are no repair.
bool belongs_in_script(const Finding& finding) {
    return finding.severity() == Severity::damage || finding.kind == FindingKind::parts_to_keep ||
           finding.kind == FindingKind::only_copy;
}

std::string steps_for(const TableReport& report, const CommandOptions& options) {
    // In the order of `parts repair`: an unfinished install, the table's own files, and then its parts.
    std::vector<Finding> findings = report.findings;
    std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
        return finding.kind == FindingKind::unfinished_install ? 0 : finding.file_fault ? 1 : 2;
    });
    std::string steps;
    for (const Finding& finding : findings) {
        if (is_left_to_operator(finding))
            steps += comment("NOT REPAIRED: " + describe(finding) + "; " + finding.remedy);
        else if (belongs_in_script(finding) && !finding.commands.empty())
            steps += comment(describe(finding));
        for (size_t i = 0; belongs_in_script(finding) && i < finding.commands.size(); ++i)
            steps += command_line(finding.commands[i], options) + '\n';
    }
    return steps;
}

} // namespace

std::vector<std::string> command_lines(const Finding& finding, const CommandOptions& options) {
    std::vector<std::string> lines;
    for (const std::vector<std::string>& arguments : finding.commands)
        lines.push_back(command_line(arguments, options));
    return lines;
}

std::string repair_script(const std::vector<TableReport>& reports, const CommandOptions& options) {
    std::string script = std::string(repair_script_title).append(repair_script_usage);
    std::vector<std::string> last_check{"check"};
    for (const TableReport& report : reports) {
        if (const std::string steps = steps_for(report, options); !steps.empty()) {
            script += '\n' + comment("==== " + report.name) + steps;
            last_check.push_back(report.live_directory.empty() ? report.directory : report.live_directory);
        }
    }
    return script + '\n' +
           (last_check.size() == 1 ? comment("There is nothing to repair.") : command_line(last_check, options) + '\n');
}

} // namespace parts
