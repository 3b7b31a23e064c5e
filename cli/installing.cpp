#include "cli/installing.h"

#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <filesystem>

namespace parts::cli {
namespace {

constexpr std::string_view script_heading =
    "-- Written by parts. Move the new parts into their table's detached/ directory first.\n"
    "-- Run the statements in order and stop at the first error, as clickhouse-client --queries-file does.\n";
constexpr size_t paths_per_command = 500;

/// The directory in which a server keeps the table. Empty if the sources were not read from there.
std::string live_directory(const TableSnapshot& found, const TableDefinition& table) {
    if (found.data_root.empty() || found.is_snapshot || found.is_dropped || &table != found.definition.get())
        return {};
    if (found.is_detached)
        return parent_path(found.directory);
    const auto local = std::ranges::find_if(found.homes, [](const TableHome& home) { return home.storage.is_local(); });
    return local == found.homes.end() ? "" : local->directory;
}

std::vector<std::string> moving_commands(const std::string& directory, std::span<const NewPart> parts) {
    const std::string table = directory.empty() ? "\"$TABLE\"" : shell_quote(directory);
    std::vector<std::string> commands;
    // A detached source may have the very name of the part that was made of it.
    for (const NewPart& part : parts)
        if (const std::string name = part.name.to_string();
            !directory.empty() && path_exists(directory + "/detached/" + name))
            commands.push_back("mv -nT " + shell_quote(directory + "/detached/" + name) + " " +
                               shell_quote(directory + "/detached/ignored_" + name));
    for (size_t first = 0; first < parts.size(); first += paths_per_command) {
        std::string paths;
        for (const NewPart& part : parts.subspan(first, std::min(paths_per_command, parts.size() - first)))
            paths += " " + shell_quote(std::filesystem::absolute(part.path).lexically_normal().string());
        commands.push_back("chown -R --reference=" + table + paths);
        commands.push_back("mv -n" + paths + " " + table + "/detached/");
    }
    return commands;
}

void print_command(const std::string& command) {
    print_line("       " + printable(command));
}

} // namespace

std::vector<Option> install_options() {
    return {{"--install-script", "FILE", "Also write the SQL statements that install the parts to this file"},
            {"--install-as",
             "MODE",
             "Whether the table holds the sources, or lacks their rows",
             {"auto", "replacement", "addition"}},
            {"--cluster", "NAME", "The cluster of a Replicated table's replicas (default: the macro {cluster})"}};
}

Installation::Installation(const Invocation& invocation)
    : file_(invocation.value("--install-script")), in_place_(invocation.has("--in-place")),
      dry_run_(invocation.has("--dry-run")), can_replace_(invocation.has("--install-as")) {
    if (const std::string mode = invocation.value("--install-as"); mode == "replacement" || mode == "addition")
        options_.mode = mode == "addition" ? InstallMode::addition : InstallMode::replacement;
    if (invocation.has("--cluster"))
        options_.cluster = invocation.value("--cluster");
    if (file_.empty())
        return;
    if (in_place_)
        throw Error::usage("--install-script has no use with --in-place", "start the server to install the parts");
    if (path_exists(file_) && !std::filesystem::is_empty(file_) && !read_file(file_).starts_with(script_heading))
        throw Error::usage("--install-script names a file that is no install script", "choose another name").in(file_);
}

void Installation::add(const TableSnapshot& found, const TableDefinition& table, std::span<const NewPart> parts,
                       const std::vector<std::string>& afterwards) {
    if (parts.empty() || dry_run_)
        return;
    has_parts_ = true;
    if (in_place_)
        return;
    const std::string directory = live_directory(found, table);
    tables_.push_back({install_script(found, table, parts, options_, afterwards), moving_commands(directory, parts),
                       !directory.empty()});
    if (depends_on_part_order(table) && !parts.front().sources.empty())
        print_notice(printable("warning: ATTACH gives a part a new block number, so its rows count as newer than those "
                               "of every other part when " +
                               table.engine.name + " merges them"));
}

void Installation::save() const {
    if (file_.empty() || dry_run_)
        return;
    std::string text(script_heading);
    for (const OfTable& table : tables_)
        for (const std::string& statement : table.script.statements)
            text += statement + ";\n";
    std::error_code ignored; // Creating the file reports it.
    std::filesystem::remove(file_, ignored);
    write_file(file_, text);
}

void Installation::add_to(JsonWriter& json) const {
    json.key("install").begin_array();
    for (const OfTable& table : tables_)
        for (const std::string& statement : table.script.statements)
            json.value(statement);
    json.end();
}

void Installation::print() const {
    if (!has_parts_)
        return;
    print_line();
    if (in_place_) {
        print_line("To install: start the server. The new parts cover their sources, which it retires.");
        return;
    }
    print_line("To install:");
    print_line("  1. Move the parts into detached/:");
    for (const OfTable& table : tables_) {
        if (!table.knows_directory)
            print_command("# First set TABLE to the directory of " +
                          (table.script.is_named ? table.script.table : "the table") +
                          ": data_paths in system.tables.");
        std::ranges::for_each(table.shell, print_command);
    }
    print_line("  2. Run this, and stop at the first error:");
    const bool is_named = std::ranges::all_of(tables_, [](const OfTable& table) { return table.script.is_named; });
    if (!is_named)
        print_command("-- The definition names no table: give clickhouse-client --database and --param_table.");
    if (!file_.empty())
        print_command("clickhouse-client --queries-file " + shell_quote(file_));
    for (const OfTable& table : file_.empty() ? std::span(tables_) : std::span<const OfTable>())
        for (const std::string& statement : table.script.statements)
            print_command(statement + ";");
    print_line("  A SELECT that stops it has changed no row, and says how to go on.");
    if (std::ranges::any_of(tables_,
                            [](const OfTable& table) { return table.script.mode == InstallMode::replacement; }))
        print_line("  The sources end up in detached/. Remove them once you are content.");
    else if (can_replace_)
        print_line(
            "  The rows are added. If the table still holds the sources, run again with --install-as replacement.");
}

} // namespace parts::cli
