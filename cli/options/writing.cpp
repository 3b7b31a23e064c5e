#include "cli/options/writing.h"

#include "cli/views/terminal.h"
#include "formats/base/context.h"
#include "lib/install/install.h"
#include "lib/install/stop_signals.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <csignal>

namespace parts::cli {
namespace {

struct Stopped : std::exception {};

/// The parts that a run in place has put into their tables.
class InstalledSoFar {
public:
    void add(const std::string& table, const PartName& part) { by_table_[table].push_back(part.to_string()); }
    [[nodiscard]] bool empty() const { return by_table_.empty(); }

    void print(const std::string& event) const {
        print_notice(event + (empty() ? "; no part was written"
                                      : "; these parts are already in their tables, and cover their sources:"));
        for (const auto& [table, parts] : by_table_)
            print_notice(printable("  " + table + ": " + join_first(parts)));
    }

private:
    std::map<std::string, std::vector<std::string>> by_table_;
};

} // namespace

std::vector<Option> with_source_options(std::vector<Option> own) {
    add_options(own, OptionGroup::writing,
                {{"--apply-mutations", "", "First do the pending mutations; otherwise they stay pending"},
                 {.name = "--drop-column",
                  .value = "NAME",
                  .help = "Go ahead although the values of this column will be lost",
                  .repeatable = true},
                 {.name = "--ignore-setting",
                  .value = "NAME",
                  .help = "Go ahead although the table has this unknown setting",
                  .repeatable = true},
                 {"--no-fsync", "", "Do not wait for the disk"},
                 {"--no-space-check", "", "Start although the free space is less than the sources take"}});
    return own;
}

std::vector<Option> with_write_options(std::vector<Option> own) {
    own.insert(own.begin(), {{"--output", "DIR", "Write the parts here, for parts install"},
                             {"--in-place", "", "Write them into the table's directory; the server must be stopped"}});
    own.push_back({"--dry-run", "", "Say what would be written, and write nothing"});
    return with_source_options(std::move(own));
}

void read_write_options(const Invocation& invocation, WriteOptions& options) {
    options.dry_run = invocation.has("--dry-run");
    options.checks_space = !invocation.has("--no-space-check");
    options.apply_mutations = invocation.has("--apply-mutations");
    options.dropped_columns = invocation.values("--drop-column");
    options.ignored_settings = invocation.values("--ignore-setting");
    // These have had their warning.
    for (const Setting& setting : invocation.bind_options().settings)
        options.ignored_settings.push_back(setting.name);
    options.sync = !invocation.has("--no-fsync");
    Context::current().will_sync = options.sync;
}

void run_writing(const Invocation& invocation, WriteOptions& options, const std::function<void()>& work,
                 ProgressUnit unit) {
    read_write_options(invocation, options);
    options.output = invocation.value("--output");
    if (options.dry_run && options.output.empty() && !invocation.has("--in-place"))
        options.output = "DIR";
    if (options.output.empty() != invocation.has("--in-place"))
        throw Error::usage("give either --output DIR or --in-place");
    InstalledSoFar installed;
    options.on_installed = [&](const std::string& table, const PartName& part) { installed.add(table, part); };
    try {
        const StopSignals signals(StopSignals::Repeated::ends);
        ProgressBar bar(unit);
        options.progress = [&bar](std::string_view part, uint64_t done, uint64_t total) {
            if (StopSignals::received() != 0)
                throw Stopped();
            bar.update(part, done, total);
        };
        work();
        if (StopSignals::received() != 0 && !installed.empty())
            throw Stopped();
    } catch (const Stopped&) {
        installed.print("stopped");
    } catch (...) {
        if (!installed.empty())
            installed.print("the run failed");
        throw;
    }
    options.progress = nullptr;
    options.on_installed = nullptr;
    if (StopSignals::received() != 0)
        std::raise(StopSignals::received());
}

void print_next_step(const Invocation& invocation) {
    print_line();
    if (invocation.has("--in-place"))
        return print_line("Start the server. The new parts cover their sources, which it then removes.");
    const std::string output = invocation.value("--output");
    const std::vector<WrittenParts> written = find_written_parts(output);
    std::string command = "parts install " + shell_quote(output.starts_with('-') ? "./" + output : output);
    if (std::ranges::any_of(written, [](const WrittenParts& one) { return one.record.directory.empty(); })) {
        print_line("To install, with TABLE set to the table's directory:");
        command += " --into \"$TABLE\"";
    } else {
        print_line("To install:");
        for (const std::string& word : opening_arguments(invocation))
            command += ' ' + shell_quote(word);
    }
    print_line("  " + printable(command));
}

} // namespace parts::cli
