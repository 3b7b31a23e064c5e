#include "cli/check_views.h"
#include "cli/options/opening.h"
#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace parts::cli {
namespace {

constexpr std::string_view repair_script_usage = R"sh(
# Run it with the server stopped, as root or as the user that owns the data.
# It only moves and adds: what it replaces stays in the table's detached/ or repair_N/. It can be run again.
# FILL_DEFAULTS=1 in the environment keeps damaged rows, with defaults in their damaged columns.
# It exits 0 only if it leaves no damage.
set -u
)sh";

constexpr std::string_view script_functions = R"sh(
status=0
say() { printf '%s\n' "$1" >&2; }
stop() { say "stopped: $1"; exit 1; }
leave() { say "NOT REPAIRED: $1"; status=1; }

# DATA_ROOT
require_stopped() {
    [ ! -e "$1/status" ] || flock -sn "$1/status" true || stop "a server may be running on $1"
}

# PATH LIKE
own() { [ "$(id -u)" != 0 ] || chown -R --reference="$2" "$1" || stop "cannot change the owner of $1"; }

make_directory() {
    [ -d "$1" ] && return
    make_directory "${1%/*}"
    mkdir "$1" || stop "cannot make $1"
    own "$1" "${1%/*}"
}

# FROM TO: whether this move is yet to be made
to_do() { [ -e "$1" ] && [ ! -e "$2" ]; }

move() {
    make_directory "${2%/*}"
    mv -nT "$1" "$2" && [ ! -e "$1" ] || stop "cannot move $1 to $2"
    say "moved $1 to $2"
}

# FROM TO
set_aside() { ! to_do "$1" "$2" || move "$1" "$2"; }

require_parts() {
    for part; do
        [ -d "$part" ] || stop "$part is gone, so the table has changed: run parts check again"
    done
}

is_broken() {
    run check "$1" >/dev/null
    [ $? = 1 ]
}

# FILE ASIDE CONTENT
replace_file() {
    if to_do "$1" "$2"; then
        make_directory "${2%/*}"
        printf '%s' "$3" >"$2.new" || stop "cannot write $2.new"
        own "$2.new" "$1"
        move "$1" "$2"
    fi
    set_aside "$2.new" "$1"
}

rows_in() {
    find "$1" -mindepth 2 -maxdepth 2 -name count.txt -exec awk '{ print }' {} + |
        awk '{ rows += $1 } END { printf "%.0f", rows }'
}

# STAGE COMMAND PART OPTION...: writes new parts into STAGE, and a report beside it
build() {
    make_directory "$1"
    stage=$1
    shift
    run "$@" --output "$stage" --format json >"$stage.json"
    # salvage exits 1 where it loses rows.
    [ $? -le 1 ] || { leave "$2 could not be written again, and stays as it is"; return 1; }
    own "${stage%/*}" "${stage%/*/*}"
    say "wrote $(rows_in "$stage") rows of $2; see $stage.json"
}

# TABLE LEAST: a block number that no part or mutation has
free_block() {
    ls "$1" | awk -F '[_.]' -v free="$2" '
        { for (i = 2; i <= NF; i++) if ($i + 0 >= free) free = $i + 1 } END { printf "%.0f", free }'
}

# STAGE TABLE ASIDE [LEAST_BLOCK]: once the old part is aside, puts the new ones in the table
install_parts() {
    [ -e "$3" ] || return 0
    for part in "$1"/*_*_*; do
        [ -d "$part" ] || continue
        name=${part##*/}
        if [ $# = 4 ]; then
            block=$(free_block "$2" "$4")
            name=${name%%_*}_${block}_${block}_0
        fi
        move "$part" "$2/$name"
    done
}
)sh";

std::string words(std::initializer_list<std::string_view> arguments) {
    std::string text;
    for (const std::string_view argument : arguments)
        text += (text.empty() ? "" : " ") + shell_quote(argument);
    return text;
}

bool writes_parts(const Repair& repair) {
    return repair.action == RepairAction::salvage || repair.action == RepairAction::materialize ||
           repair.action == RepairAction::rewrite;
}

/// The command and its own options, less --output.
std::string writing_command(const Repair& repair) {
    if (repair.action == RepairAction::salvage)
        return words({"salvage", repair.subject.from});
    if (repair.action == RepairAction::rewrite)
        return words({"rewrite", repair.subject.from, "--to", repair.definition, "--setting",
                      "insert_allow_materialized_columns=1"});
    std::string command = words({"materialize", repair.subject.from});
    for (const std::string& projection : repair.projections)
        command += " --projection " + shell_quote(projection);
    return repair.projections.empty() ? command + " --repair" : command;
}

void add_move_commands(const Move& move, std::vector<std::string>& commands) {
    if (!is_directory(parent_path(move.to)))
        commands.push_back(words({"mkdir", "-p", parent_path(move.to)}));
    commands.push_back(words({"mv", "-nT", move.from, move.to}));
}

void add_install_commands(const Repair& repair, std::vector<std::string>& commands) {
    const std::string table = parent_path(repair.subject.from);
    commands.push_back(words({"chown", "-R", "--reference=" + table, parent_path(repair.stage)}));
    if (repair.fresh_block == 0)
        commands.push_back(
            words({"find", repair.stage, "-mindepth", "1", "-maxdepth", "1", "-exec", "mv", "-nt", table}) + " {} +");
    else
        commands.push_back(
            fmt::format(R"(for p in {0}/*; do n=${{p##*/}}; mv -nT "$p" {1}/"${{n%%_*}}"_{2}_{2}_0; done)",
                        shell_quote(repair.stage), shell_quote(table), repair.fresh_block));
}

std::string set_aside_step(const Repair& repair) {
    const std::string move = words({repair.subject.from, repair.subject.to});
    if (!repair.only_if_broken && repair.stand_ins.empty())
        return "set_aside " + move + '\n';
    std::string step = "if to_do " + move;
    if (repair.only_if_broken)
        step += " && " + words({"is_broken", repair.subject.from});
    step += "; then\n";
    for (const std::string& part : repair.stand_ins)
        step += "    " + words({"require_parts", part}) + '\n';
    return step + "    move " + move + "\nfi\n";
}

std::string writing_step(const Repair& repair) {
    const auto& [part, aside] = repair.subject;
    const std::string build = words({"build", repair.stage}) + ' ' + writing_command(repair) +
                              (repair.action == RepairAction::salvage ? " ${FILL_DEFAULTS:+--fill-defaults}" : "");
    if (aside.empty())
        return build + '\n';
    std::string step = "if " + words({"to_do", part, aside}) + " &&\n    " + build + "; then\n";
    if (!repair.covered.empty()) {
        step +=
            fmt::format("    if [ \"$(rows_in {})\" -gt {} ]; then\n", shell_quote(repair.stage), repair.covered_rows);
        for (const Move& move : repair.covered)
            step += "        " + words({"set_aside", move.from, move.to}) + '\n';
        step += "    else\n        # The older parts hold no fewer rows.\n        " +
                words({"move", repair.stage, repair.stage + ".unused"}) + "\n    fi\n";
    }
    step += "    " + words({"move", part, aside}) + "\nfi\n";
    if (repair.leaves_staged)
        return step + words({"say", "if no replica has " + base_name(part) + ", attach what is in " + repair.stage}) +
               '\n';
    return step + words({"install_parts", repair.stage, parent_path(part), aside}) +
           (repair.fresh_block != 0 ? ' ' + std::to_string(repair.fresh_block) : "") + '\n';
}

std::string script_step(const Repair& repair) {
    const auto& [from, to] = repair.subject;
    const std::string comment = "\n# " + printable(repair.reason) + '\n';
    if (writes_parts(repair))
        return comment + writing_step(repair);
    if (repair.action == RepairAction::replace_file)
        return comment + words({"replace_file", from, to, repair.content}) + '\n';
    if (repair.action == RepairAction::restore_owner)
        return comment + words({"[", "!", "-e", from, "]"}) + " || " + words({"own", from, to}) + '\n';
    return comment + set_aside_step(repair);
}

/// Empty if the table needs nothing.
std::string table_steps(const TableReport& report) {
    std::string steps;
    for (const Finding& finding : report.findings) {
        // A backfill is a choice, and no repair.
        if (finding.kind != FindingKind::missing_projection)
            for (const Repair& repair : finding.repairs)
                steps += script_step(repair);
        const bool is_summed_up = !finding.part.empty() && breaks_part(finding.kind);
        if (finding.severity() == Severity::damage && !finding.is_repaired && !is_summed_up) {
            const std::string place = finding.part.empty() ? finding.file : finding.part;
            steps += '\n' +
                     words({"leave", printable(report.name + (place.empty() ? "" : ", " + place) + ": " +
                                               finding.cause + "; " + finding.remedy)}) +
                     '\n';
        }
    }
    return steps;
}

} // namespace

RepairWording::RepairWording(const Invocation& invocation) {
    std::vector<Option> passed_on = opening_options();
    passed_on.insert(passed_on.end(), {{"--setting"}, {"--memory-limit"}, {"--threads"}});
    for (const Option& option : passed_on)
        for (const std::string& value : invocation.values(option.name))
            options_ += ' ' + words({option.name, value});
}

std::vector<std::string> RepairWording::commands(const Finding& finding) const {
    std::vector<std::string> commands;
    for (const Repair& repair : finding.repairs) {
        const auto& [from, to] = repair.subject;
        if (repair.action == RepairAction::restore_owner) {
            commands.push_back(words({"chown", "-R", "--reference=" + to, from}));
            continue;
        }
        if (writes_parts(repair))
            commands.push_back("parts " + writing_command(repair) + options_ + " --output " +
                               shell_quote(repair.stage));
        for (const Move& move : repair.covered)
            add_move_commands(move, commands);
        if (!to.empty())
            add_move_commands(repair.subject, commands);
        if (repair.action == RepairAction::replace_file)
            commands.push_back(words({"printf", "%s", repair.content}) + " > " + shell_quote(from));
        if (writes_parts(repair) && !repair.leaves_staged)
            add_install_commands(repair, commands);
    }
    return commands;
}

std::string RepairWording::script(const std::vector<TableReport>& reports) const {
    std::set<std::string> roots;
    std::string steps;
    std::string tables;
    for (const TableReport& report : reports) {
        const std::string own = table_steps(report);
        if (own.empty())
            continue;
        steps += "\n# ======== " + printable(report.name) + '\n' + own;
        tables += " \\\n    " + shell_quote(report.directory);
        if (!report.data_root.empty())
            roots.insert(report.data_root);
    }
    std::string script = std::string(repair_script_title).append(repair_script_usage);
    if (steps.empty())
        return script + "echo 'There is nothing to repair.' >&2\n";
    script += words({"cd", std::filesystem::current_path().string()}) + " || exit\n";
    script += "run() { parts \"$@\"" + options_ + "; }\n" + std::string(script_functions) + '\n';
    script += "command -v parts >/dev/null || stop 'parts is not on the PATH'\n";
    for (const std::string& root : roots)
        script += words({"require_stopped", root}) + '\n';
    return script + steps + "\nrun check" + tables + " || status=1\nexit $status\n";
}

} // namespace parts::cli
