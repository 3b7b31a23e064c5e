#include "cli/options/command.h"

#include "cli/options/opening.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <fmt/core.h>

namespace parts::cli {
namespace {

std::string without_blanks(std::string_view text) {
    const size_t begin = text.find_first_not_of(" \t");
    return begin == std::string::npos ? "" : std::string(text.substr(begin, text.find_last_not_of(" \t") + 1 - begin));
}

Setting parse_setting_option(std::string_view text) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0)
        throw Error::usage(fmt::format("--setting '{}' is not of the form NAME=VALUE", text));
    Setting setting{without_blanks(text.substr(0, equals)), without_blanks(text.substr(equals + 1))};
    std::ranges::transform(setting.name, setting.name.begin(), [](unsigned char c) { return std::tolower(c); });
    std::string& value = setting.value;
    if (value.size() >= 2 && value.front() == '\'' && value.back() == '\'')
        value = value.substr(1, value.size() - 2);
    else if (value == "true" || value == "false")
        value = value == "true" ? "1" : "0";
    return setting;
}

void add_common_options(Command& command) {
    if (command.paths == PathCount::none)
        return;
    const auto writes = [](const Option& option) { return option.name == "--output" || option.name == "--dry-run"; };
    if (std::ranges::none_of(command.options, writes))
        add_options(command.options, OptionGroup::table, {partial_option()});
    // A command may give one of these a wider meaning of its own.
    std::vector<Option> opening = opening_options();
    std::erase_if(opening,
                  [&](const Option& one) { return std::ranges::count(command.options, one.name, &Option::name) != 0; });
    add_options(command.options, OptionGroup::table, std::move(opening));
    add_options(command.options, OptionGroup::common,
                {
                    {"--format", "FORMAT", "How to print the result", command.formats},
                    {.name = "--setting",
                     .value = "NAME=VALUE",
                     .help = "Override a query or MergeTree setting",
                     .repeatable = true},
                    {"--memory-limit", "SIZE", "Keep the whole process within this much memory"},
                    {"--threads", "N", "How many threads to use (default: the usable cores)"},
                });
}

} // namespace

void add_options(std::vector<Option>& options, OptionGroup group, std::vector<Option> more) {
    for (Option& option : more)
        options.emplace_back(std::move(option)).group = group;
}

std::string Invocation::value(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() || found->second.empty() ? "" : found->second.back();
}

std::vector<std::string> Invocation::values(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>() : found->second;
}

std::optional<uint64_t> Invocation::number(std::string_view option) const {
    if (!has(option))
        return std::nullopt;
    const std::string text = value(option);
    uint64_t number = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (failure != std::errc() || end != text.data() + text.size())
        throw Error::usage(fmt::format("{} takes a whole number, not '{}'", option, text));
    return number;
}

std::optional<uint64_t> Invocation::size(std::string_view option) const {
    if (!has(option))
        return std::nullopt;
    const std::optional<uint64_t> bytes = parse_size(value(option));
    if (!bytes)
        throw Error::usage(fmt::format("{} takes a size such as 512MiB, not '{}'", option, value(option)));
    return bytes;
}

BindOptions Invocation::bind_options() const {
    BindOptions bind{.context = {.timezone = value("--timezone")}};
    for (const std::string& text : values("--setting"))
        bind.settings.push_back(parse_setting_option(text));
    return bind;
}

std::vector<Command> all_commands() {
    std::vector<Command> commands;
    for (const auto describe : {inspect_command, check_command, cat_command, diff_command, explain_projection_command,
                                advise_command, snapshot_command, merge_command, rewrite_command, materialize_command,
                                salvage_command, install_command, repair_command, completions_command}) {
        add_common_options(commands.emplace_back(describe()));
    }
    return commands;
}

} // namespace parts::cli
