#include "cli/views/workload_views.h"

#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <cctype>
#include <fmt/core.h>

namespace parts::cli {

std::optional<std::string> unless_empty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

std::string label_of(const WorkloadQuery& query, const PlannedWorkload& workload) {
    return (workload.has_several_files ? printable(query.place()) : "line " + std::to_string(query.line)) +
           (query.count == 1 ? "" : ", " + counted(query.count, "time"));
}

void write_skipped(JsonWriter& json, const PlannedWorkload& workload) {
    json.key("skipped").begin_array();
    for (const SkippedStatement& skipped : workload.skipped) {
        json.begin_object().field("file", unless_empty(skipped.file)).field("line", skipped.line);
        json.field("count", skipped.count).field("reason", skipped.reason).end();
    }
    json.end();
}

std::vector<std::string> describe_skipped(const PlannedWorkload& workload) {
    constexpr size_t most_shown = 20;
    std::vector<std::string> lines;
    uint64_t total = 0;
    for (const auto& [file, line, count, reason] : workload.skipped) {
        total += count;
        if (lines.size() < most_shown)
            lines.push_back(fmt::format("  {}: {}", label_of({.file = file, .line = line, .count = count}, workload),
                                        printable(reason)));
    }
    if (total != 0)
        lines.insert(lines.begin(), "Skipped " + counted(total, "statement") +
                                        (workload.skipped.size() > most_shown ? "; --format json lists all:" : ":"));
    return lines;
}

std::string query_excerpt(std::string_view text, size_t width) {
    std::string line;
    for (const char c : text) {
        const bool starts_character = (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
        const bool blank = std::isspace(static_cast<unsigned char>(c)) != 0;
        if (line.size() + 3 >= width && starts_character && !blank)
            return printable(line) + "...";
        if (!blank || !line.ends_with(' '))
            line += blank ? ' ' : c;
    }
    return printable(line.substr(0, line.find_last_not_of(' ') + 1));
}

} // namespace parts::cli
