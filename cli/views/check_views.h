#pragma once

#include "lib/repair/repair_script.h"

namespace parts::cli {

struct SeverityView {
    Severity severity;
    std::string_view json_key;
    std::string_view title;
};
constexpr SeverityView severity_views[] = {{Severity::damage, "findings", "Damage"},
                                           {Severity::note, "notes", "Notes"},
                                           {Severity::not_checked, "not_checked", "Not checked"}};

void write_check_reports(const std::vector<TableReport>& reports, const CommandOptions& options, bool is_sound);
/// Without `lists_all`, parts with like findings are shown as one, and long lists are cut short.
void print_check_reports(const std::vector<TableReport>& reports, const CommandOptions& options, bool lists_all);

} // namespace parts::cli
