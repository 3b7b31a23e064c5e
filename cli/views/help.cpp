#include "cli/views/help.h"

#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts::cli {
namespace {

constexpr size_t help_text_column = 30;

void print_help_entry(const std::string& term, const std::string& text) {
    print(fmt::format("  {:<{}}", term, help_text_column - 2));
    if (term.size() + 4 > help_text_column)
        print("\n" + std::string(help_text_column, ' '));
    print_line(wrap(text, help_text_column));
}

std::string option_term(const Option& option) {
    return option.value.empty() ? option.name : option.name + " " + option.value;
}

std::string option_text(const Option& option) {
    std::string text = option.help;
    if (!option.choices.empty())
        text += fmt::format(" [{}; default {}]", join(option.choices), option.choices.front());
    return option.repeatable ? text + " [repeatable]" : text;
}

void print_option_group(const Command& command, OptionGroup group, const std::string& heading) {
    if (std::ranges::count(command.options, group, &Option::group) != 0)
        print_line("\n" + heading + ":");
    for (const Option& option : command.options)
        if (option.group == group)
            print_help_entry(option_term(option), option_text(option));
}

std::string usage_line(const Command& command) {
    std::string line = "parts " + command.name;
    if (command.paths == PathCount::two)
        line += " PATH PATH";
    else if (command.paths != PathCount::none)
        line += command.paths == PathCount::one ? " PATH" : " PATH...";
    for (const Option& option : command.options) {
        if (option.required)
            line += " " + option_term(option);
    }
    return line + " [OPTION]...";
}

} // namespace

void print_overview(const std::vector<Command>& commands) {
    print_line("Inspect, plan for and merge ClickHouse MergeTree parts, with no server.\n");
    print_line("Usage: parts COMMAND PATH... [OPTION]...\n\nCommands:");
    for (const Command& command : commands)
        print_help_entry(command.name, command.summary);
    print_line("\nOptions:");
    print_help_entry("--help", "Show this text, or after a command, its options and an example");
    print_help_entry("--version", "Show the version");
    print_line("\n" + wrap("A PATH is a part, a table directory, its detached/, a FREEZE or BACKUP directory, or a "
                           "server's data root. Inputs are never changed. See `man parts`.",
                           0));
}

void print_command_help(const Command& command) {
    print_line(fmt::format("{}\n\nUsage: {}", wrap(command.summary, 0), usage_line(command)));
    print_option_group(command, OptionGroup::own, "Options");
    print_option_group(command, OptionGroup::writing, "Writing and installing");
    print_option_group(command, OptionGroup::table, "Finding the table and its server's configuration");
    print_option_group(command, OptionGroup::common, "Common options");
    print_line(fmt::format("\nExample:\n  {}\n\nSee `man parts-{}`.", command.example, command.name));
}

} // namespace parts::cli
