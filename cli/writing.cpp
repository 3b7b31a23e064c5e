#include "cli/writing.h"

#include "cli/installing.h"
#include "cli/views/progress.h"
#include "cli/views/terminal.h"
#include "formats/base/context.h"
#include "formats/base/machine.h"
#include "formats/base/workers.h"

#include <algorithm>
#include <atomic>
#include <csignal>

namespace parts::cli {
namespace {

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

} // namespace

std::vector<Option> with_source_options(std::vector<Option> own) {
    own.insert(own.end(), {{"--apply-mutations", "", "First do the pending mutations; otherwise they stay pending"},
                           {.name = "--ignore-setting",
                            .value = "NAME",
                            .help = "Go ahead although the table has this unknown setting",
                            .repeatable = true},
                           {"--no-fsync", "", "Do not wait for the disk"},
                           {"--no-space-check", "", "Start although the free space is less than the sources take"}});
    std::ranges::copy(install_options(), std::back_inserter(own));
    return own;
}

std::vector<Option> with_write_options(std::vector<Option> own) {
    own.insert(own.begin(), {{"--output", "DIR", "Write the parts here, to be installed on a running server"},
                             {"--in-place", "", "Write them into the table's directory; the server must be stopped"}});
    own.push_back({"--dry-run", "", "Say what would be written, and write nothing"});
    return with_source_options(std::move(own));
}

void run_writing(const Invocation& invocation, WriteOptions& options, const std::function<void()>& work) {
    options.output = invocation.value("--output");
    options.dry_run = invocation.has("--dry-run");
    options.checks_space = !invocation.has("--no-space-check");
    options.apply_mutations = invocation.has("--apply-mutations");
    options.ignored_settings = invocation.values("--ignore-setting");
    // These have had their warning.
    for (const Setting& setting : invocation.bind_options().settings)
        options.ignored_settings.push_back(setting.name);
    options.sync = !invocation.has("--no-fsync");
    Context::current().will_sync = options.sync;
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
}

} // namespace parts::cli
