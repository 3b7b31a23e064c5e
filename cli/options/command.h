#pragma once

#include "lib/schema/definition.h"

#include <map>

namespace parts::cli {

/// The exit codes of a command that ran to its end. The others come from an Error.
constexpr int exit_yes = 0;
constexpr int exit_no = 1;

/// Help lists the groups in this order.
enum class OptionGroup : uint8_t { own, writing, table, common };

struct Option {
    std::string name;  ///< "--output".
    std::string value; ///< What help calls its value: FILE and DIR also guide completion. Empty for a flag.
    std::string help;
    std::vector<std::string> choices; ///< If any, the only values allowed. The first is the default.
    bool repeatable = false;
    bool required = false;
    OptionGroup group = OptionGroup::own;
};

/// Appends `more` to `options`, as members of `group`.
void add_options(std::vector<Option>& options, OptionGroup group, std::vector<Option> more);

/// A parsed command line.
struct Invocation {
    std::vector<std::string> paths;
    /// By option name. A flag that was given has an entry with no values.
    std::map<std::string, std::vector<std::string>, std::less<>> options;

    /// The name of each table that the command has opened, by its directories. For messages.
    mutable std::map<std::string, std::string> opened_tables;

    [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
    /// The value given, else the first choice, else empty.
    [[nodiscard]] std::string value(std::string_view option) const;
    [[nodiscard]] std::vector<std::string> values(std::string_view option) const;
    /// Both throw a usage Error that names the option. A size may have a unit: 64MiB.
    [[nodiscard]] std::optional<uint64_t> number(std::string_view option) const;
    [[nodiscard]] std::optional<uint64_t> size(std::string_view option) const;

    [[nodiscard]] bool wants_json() const { return value("--format") == "json"; }
    /// From --timezone and --setting.
    [[nodiscard]] BindOptions bind_options() const;
};

enum class PathCount : uint8_t { none, one, at_most_one, two, many };

/// All that parsing, help and completion know of a command. One that takes paths also gets the options of
/// cli/options/opening.h, --setting, --format, --threads and --memory-limit.
struct Command {
    std::string name;
    std::string summary; ///< One line.
    std::string example; ///< A whole command line.
    PathCount paths = PathCount::many;
    std::vector<std::string> formats = {"text", "json"};
    std::vector<Option> options;
    int (*run)(const Invocation&) = nullptr;
};

// Each is defined in the file of its name.
Command inspect_command();
Command check_command();
Command cat_command();
Command diff_command();
Command explain_projection_command();
Command advise_command();
Command snapshot_command();
Command merge_command();
Command rewrite_command();
Command materialize_command();
Command salvage_command();
Command install_command();
Command repair_command();
Command completions_command();

/// Every command, with the common options added.
std::vector<Command> all_commands();

} // namespace parts::cli
