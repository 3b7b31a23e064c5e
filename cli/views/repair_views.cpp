#include "cli/views/repair_views.h"

#include "cli/views/json_writer.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

namespace parts::cli {

void print_repair_outcome(const std::string& table, const RepairOutcome& outcome) {
    constexpr size_t indent = 2;
    print_line(styled(printable(table + ", " + outcome.subject), Style::bold) +
               (outcome.is_repaired ? "" : ": " + styled("NOT REPAIRED", Style::red)));
    print_line("  " + wrap(printable(outcome.text), indent));
    if (!outcome.remedy.empty())
        print_line("  " + wrap("remedy: " + printable(outcome.remedy), indent));
    flush_output();
}

void print_repair_json(const std::string& table, const std::vector<RepairOutcome>& outcomes, bool dry_run) {
    JsonWriter json;
    json.begin_object().field("table", table).key("repairs").begin_array();
    for (const RepairOutcome& outcome : outcomes) {
        json.begin_object().field("subject", outcome.subject).field("repaired", outcome.is_repaired);
        json.field("text", outcome.text).field("lost_rows", outcome.lost_rows);
        json.field("remedy", outcome.remedy.empty() ? std::nullopt : std::optional(outcome.remedy)).end();
    }
    json.end().field("dry_run", dry_run).end();
}

} // namespace parts::cli
