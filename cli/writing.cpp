#include "cli/writing.h"

#include "cli/progress.h"
#include "cli/terminal.h"
#include "formats/base/critical_path.h"
#include "formats/base/machine.h"
#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace parts::cli {
namespace {

constexpr size_t statements_shown = 8;

std::atomic<int> stop_signal = 0;

struct Stopped : std::exception {};

void note_stop_signal(int signal) {
    stop_signal = signal;
    // A second signal ends the process at once.
    std::signal(signal, SIG_DFL);
}

void on_stop_signals(void (*handler)(int)) {
    for (const int signal : {SIGINT, SIGTERM})
        if (std::signal(signal, handler) == SIG_IGN)
            std::signal(signal, SIG_IGN);
}

std::string sql_table_name(const FoundTable& found, const TableDefinition& table) {
    const bool is_named = !table.syntax.name.empty() && table.syntax.name != "_" && !table.syntax.database.empty();
    const size_t dot = found.name.find('.');
    if (is_named)
        return quote_name_if_needed(table.syntax.database) + "." + quote_name_if_needed(table.syntax.name);
    if (dot == std::string::npos)
        return "<table>";
    return quote_name_if_needed(found.name.substr(0, dot)) + "." + quote_name_if_needed(found.name.substr(dot + 1));
}

void print_part_statements(const std::string& table, std::string_view action, const std::vector<std::string>& names) {
    for (size_t i = 0; i < std::min(names.size(), statements_shown); ++i)
        print_line(printable(fmt::format("       ALTER TABLE {} {} PART {};", table, action, quote(names[i]))));
    if (names.size() > statements_shown)
        print_line(fmt::format("       -- and {} more, which --format json lists",
                               format_count(names.size() - statements_shown)));
}

} // namespace

std::vector<Option> with_write_options(std::vector<Option> own) {
    own.insert(own.begin(), {{"--output", "DIR", "Write the parts here, for ALTER TABLE ... ATTACH PART"},
                             {"--in-place", "", "Write them into the table's directory; the server must be stopped"}});
    own.insert(own.end(), {{"--dry-run", "", "Say what would be written, and write nothing"},
                           {"--no-fsync", "", "Do not wait for the disk"}});
    return own;
}

void run_writing(const Invocation& invocation, WriteOptions& options, const std::function<void()>& work) {
    options.output = invocation.value("--output");
    options.dry_run = invocation.has("--dry-run");
    options.sync = !invocation.has("--no-fsync");
    if (options.dry_run && options.output.empty() && !invocation.has("--in-place"))
        options.output = "DIR";
    if (options.output.empty() != invocation.has("--in-place"))
        throw Error::usage("give either --output DIR or --in-place");
    on_stop_signals(note_stop_signal);
    try {
        ProgressBar bar;
        options.progress = [&bar](std::string_view part, uint64_t done, uint64_t total) {
            if (stop_signal != 0)
                throw Stopped();
            bar.update(part, done, total);
        };
        work();
    } catch (const Stopped&) {
        print_notice("stopped; no part was written");
    }
    options.progress = nullptr;
    on_stop_signals(SIG_DFL);
    if (stop_signal != 0)
        std::raise(stop_signal);
}

double Effort::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

void Effort::add_to(JsonWriter& json) const {
    json.field("seconds", seconds()).field("peak_memory_bytes", peak_memory_bytes());
    const std::optional<double> shared = thread_count() == 1 ? shareable_seconds() : std::nullopt;
    json.field("serial_fraction", shared ? std::optional(1 - *shared / seconds()) : std::nullopt);
}

void print_install_steps(const TableSnapshot& found, const WriteOptions& options,
                         const std::vector<std::string>& written, const std::vector<std::string>& sources) {
    if (written.empty() || options.dry_run)
        return;
    print_line();
    if (options.output.empty()) {
        print_line("To install: start the server. The new parts cover their sources, which it retires.");
        return;
    }
    const TableDefinition& table = found.require_definition();
    const std::string name = sql_table_name(found, table);
    print_line("To install:");
    print_line(printable("  1. Move the parts from " + shell_quote(options.output) +
                         " into the table's detached/ directory,"));
    print_line("     owned by the server's user.");
    print_line("  2. Attach them:");
    print_part_statements(name, "ATTACH", written);
    print_line("  3. Drop the sources, or their rows will be in the table twice:");
    print_part_statements(name, "DROP", sources);
    if (table.engine.kind != Engine::ordinary)
        print_line(styled("Warning:", Style::yellow) +
                   " ATTACH gives a part a new block number, so its rows count as newer\n" +
                   "than those of every other part when " + table.engine.name + " merges them.");
}

} // namespace parts::cli
