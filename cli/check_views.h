#pragma once

#include "cli/options/command.h"
#include "lib/check/triage.h"

namespace parts::cli {

constexpr std::string_view repair_script_title = "#!/bin/sh\n# Repairs what `parts check` found.";

/// Words the repairs of one run as shell commands. They carry the options with which the run opened its tables.
class RepairWording {
public:
    explicit RepairWording(const Invocation& invocation);

    /// To run one after the other, with the server stopped.
    [[nodiscard]] std::vector<std::string> commands(const Finding& finding) const;
    /// All repairs as one script for sh, which can be run again and lists what it leaves.
    [[nodiscard]] std::string script(const std::vector<TableReport>& reports) const;

private:
    std::string options_;
};

struct SeverityView {
    Severity severity;
    std::string_view json_key;
    std::string_view title;
};
constexpr SeverityView severity_views[] = {{Severity::damage, "findings", "Damage"},
                                           {Severity::note, "notes", "Notes"},
                                           {Severity::not_checked, "not_checked", "Not checked"}};

void write_check_reports(const std::vector<TableReport>& reports, const RepairWording& wording, bool is_sound);
/// Without `lists_all`, parts with like findings are shown as one, and long lists are cut short.
void print_check_reports(const std::vector<TableReport>& reports, const RepairWording& wording, bool lists_all);

} // namespace parts::cli
