#include "cli/options/arguments.h"

#include "cli/views/help.h"
#include "cli/views/terminal.h"

#include <CLI/CLI.hpp>
#include <span>

namespace parts::cli {
namespace {

void declare_option(CLI::App& app, const Option& option) {
    if (option.value.empty()) {
        app.add_flag(option.name)->disable_flag_override();
        return;
    }
    CLI::Option* declared = app.add_option(option.name)->expected(1)->required(option.required);
    if (option.repeatable)
        declared->take_all();
    if (!option.choices.empty())
        declared->transform(CLI::IsMember(option.choices, CLI::ignore_case));
}

Invocation collect_invocation(const CLI::App& app, const Command& command, std::vector<std::string> paths) {
    Invocation invocation{.paths = std::move(paths)};
    for (const Option& option : command.options) {
        const CLI::Option* parsed = app.get_option(option.name);
        if (parsed->count() != 0)
            invocation.options[option.name] =
                option.value.empty() ? std::vector<std::string>() : parsed->as<std::vector<std::string>>();
        else if (!option.choices.empty())
            invocation.options[option.name] = {option.choices.front()};
    }
    return invocation;
}

/// Lets a shell's `--schema migrations/*.sql` give all its files to that option. The result is in the reverse order
/// that CLI11 takes.
std::vector<std::string> with_file_lists_spread(const Command& command, std::span<const char* const> given) {
    std::vector<std::string> words;
    for (const std::string_view word : given) {
        const auto option = words.size() < 2
                                ? command.options.end()
                                : std::ranges::find(command.options, words[words.size() - 2], &Option::name);
        if (option != command.options.end() && option->repeatable && option->value == "FILE" &&
            word.ends_with(".sql") && !word.starts_with('-'))
            words.push_back(option->name);
        words.emplace_back(word);
    }
    return {words.rbegin(), words.rend()};
}

Request parse_command(const Command& command, int argc, const char* const* argv) {
    CLI::App app;
    std::vector<std::string> paths;
    if (command.paths != PathCount::none) {
        CLI::Option* positional = app.add_option("PATH", paths)->required(command.paths != PathCount::at_most_one);
        if (command.paths != PathCount::many)
            positional->expected(command.paths == PathCount::two ? 2 : 1)->allow_extra_args(false);
    }
    for (const Option& option : command.options)
        declare_option(app, option);
    try {
        app.parse(with_file_lists_spread(command, {argv + 1, argv + argc}));
        return {&command, collect_invocation(app, command, std::move(paths))};
    } catch (const CLI::CallForHelp&) {
        print_command_help(command);
        return {};
    } catch (const CLI::ParseError& error) {
        throw Error::usage(error.what(), "see `parts " + command.name + " --help`");
    }
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
    const auto found = std::ranges::find(commands, name, &Command::name);
    if (found == commands.end())
        throw Error::usage("there is no command '" + name + "'", "see `parts --help`");
    return *found;
}

} // namespace

Request parse_arguments(const std::vector<Command>& commands, int argc, const char* const* argv) {
    if (argc < 2)
        throw Error::usage("no command was given", "see `parts --help`");
    const std::string first = argv[1];
    if (first == "--version")
        print_line("parts " PARTS_VERSION);
    else if (first == "help" && argc > 2)
        print_command_help(command_named(commands, argv[2]));
    else if (first == "--help" || first == "-h" || first == "help")
        print_overview(commands);
    else
        return parse_command(command_named(commands, first), argc - 1, argv + 1);
    return {};
}

} // namespace parts::cli
