#include "cli/options/command.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

namespace parts::cli {
namespace {

using Commands = std::vector<Command>;

bool takes_a_path(const Option& option) {
    return option.value == "FILE" || option.value == "DIR";
}

void print_bash_command(const Command& command) {
    std::vector<std::string> names = {"--help"};
    print_line(fmt::format("    {})\n        case $previous in", command.name));
    for (const Option& option : command.options) {
        names.push_back(option.name);
        if (takes_a_path(option))
            print_line(fmt::format("        {}) return ;;", option.name));
        else if (!option.value.empty())
            print_line(fmt::format("        {}) words='{}' ;;", option.name, join(option.choices, " ")));
    }
    print_line(fmt::format("        *) [[ $current == -* ]] || return; words='{}' ;;", join(names, " ")));
    print_line("        esac ;;");
}

void print_bash(const Commands& commands) {
    std::vector<std::string> names;
    print_line("_parts() {\n    local current=$2 previous=$3 words=\n    case ${COMP_WORDS[1]} in");
    for (const Command& command : commands) {
        names.push_back(command.name);
        print_bash_command(command);
    }
    print_line(fmt::format("    esac\n    ((COMP_CWORD > 1)) || words='{} --help --version'", join(names, " ")));
    print_line(
        "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\ncomplete -o default -F _parts parts");
}

std::string zsh_option(const Option& option) {
    std::string spec = (option.repeatable ? "*" : "") + option.name + "[";
    for (const char c : option.help)
        spec += c == '[' || c == ']' || c == ':' ? std::string{'\\', c} : std::string{c};
    spec += ']';
    if (takes_a_path(option))
        return spec + ":" + option.value + ":_files";
    if (!option.choices.empty())
        return spec + ":" + option.value + ":(" + join(option.choices, " ") + ")";
    return option.value.empty() ? spec : spec + ":" + option.value + ": ";
}

void print_zsh(const Commands& commands) {
    print_line("#compdef parts\nif ((CURRENT == 2)); then\n    local -a subcommands=(");
    for (const Command& command : commands)
        print_line("        " + shell_quote(command.name + ":" + command.summary));
    print_line(
        "    )\n    _describe command subcommands\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
    for (const Command& command : commands) {
        print(command.name + ") _arguments --help");
        for (const Option& option : command.options)
            print(" \\\n    " + shell_quote(zsh_option(option)));
        print_line(command.paths == PathCount::none ? " ;;" : " \\\n    '*:PATH:_files -/' ;;");
    }
    print_line("esac");
}

void print_fish(const Commands& commands) {
    for (const Command& command : commands) {
        print_line(fmt::format("complete -c parts -n __fish_use_subcommand -f -a {} -d {}", command.name,
                               shell_quote(command.summary)));
        for (const Option& option : command.options) {
            print(fmt::format("complete -c parts -n '__fish_seen_subcommand_from {}' -l {} -d {}", command.name,
                              option.name.substr(2), shell_quote(option.help)));
            if (!option.value.empty())
                print(takes_a_path(option) ? " -r" : " -x");
            print_line(option.choices.empty() ? "" : " -a " + shell_quote(join(option.choices, " ")));
        }
    }
}

int run_completions(const Invocation& invocation) {
    const std::string shell = invocation.value("--shell");
    (shell == "bash" ? print_bash : shell == "zsh" ? print_zsh : print_fish)(all_commands());
    return exit_yes;
}

} // namespace

Command completions_command() {
    return {
        .name = "completions",
        .summary = "Print a script that completes commands and options in a shell",
        .example = "source <(parts completions --shell bash)",
        .paths = PathCount::none,
        .options = {{"--shell", "SHELL", "The shell to write it for", {"bash", "zsh", "fish"}}},
        .run = run_completions,
    };
}

} // namespace parts::cli
