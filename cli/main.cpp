#include "cli/options/arguments.h"
#include "cli/options/idle_settings.h"
#include "cli/options/opening.h"
#include "cli/views/terminal.h"
#include "formats/base/context.h"
#include "lib/expr/time_zone.h"
#include "lib/wording/wording.h"

#include <csignal>
#include <fmt/core.h>
#include <malloc.h>

namespace parts::cli {
namespace {

constexpr uint64_t max_threads = 1024;

int exit_code_of(ErrorKind kind) {
    switch (kind) {
    case ErrorKind::usage: return 2;
    case ErrorKind::damaged:
    case ErrorKind::unreadable:
    case ErrorKind::output: return 3;
    case ErrorKind::refused: break;
    }
    return 4;
}

int report_failure(const Error& error, const std::string& table = {}) {
    print_notice((table.empty() ? "" : printable(table) + ": ") + error.message() +
                 (error.remedy.empty() ? "" : "\n  remedy: " + error.remedy));
    return exit_code_of(error.kind);
}

/// Batches come and go by the thousand. Returning their memory to the kernel each time would cost a tenth of a merge.
void keep_freed_memory(const Context& context) {
    const uint64_t for_each_thread = context.memory.most_bytes() / context.executor.threads();
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, static_cast<int>(std::min<uint64_t>(for_each_thread / 4, 16 << 20)));
}

int run_command(const Command& command, const Invocation& invocation) {
    const uint64_t threads = invocation.number("--threads").value_or(0);
    if (threads > max_threads)
        throw Error::usage(fmt::format("--threads takes at most {}", max_threads));
    const Context context({.threads = threads, .memory_bytes = invocation.size("--memory-limit")});
    context.memory.require_room(0);
    keep_freed_memory(context);
    // A misspelt zone is wrong usage also where no value happens to need it.
    if (invocation.has("--timezone"))
        TimeZone::named(invocation.value("--timezone"));
    warn_of_idle_settings(command, invocation);
    try {
        return command.run(invocation);
    } catch (const Error& error) {
        return report_failure(error, table_of(error, invocation));
    }
}

int run_request(int argc, const char* const* argv) {
    const std::vector<Command> commands = all_commands();
    const Request request = parse_arguments(commands, argc, argv);
    const int code = request.command != nullptr ? run_command(*request.command, request.invocation) : exit_yes;
    flush_output();
    return code;
}

} // namespace
} // namespace parts::cli

int main(int argc, char** argv) {
    using parts::Error;
    using parts::cli::report_failure;
    // A file that reaches its size limit is then an ordinary write error, after which a run cleans up.
    std::signal(SIGXFSZ, SIG_IGN);
    std::signal(SIGPIPE, SIG_DFL);
    try {
        return parts::cli::run_request(argc, argv);
    } catch (const Error& error) {
        return report_failure(error);
    } catch (const parts::MemoryExhausted& exhausted) {
        return report_failure(Error::refused(
            "this needs more memory than the limit of " + parts::format_bytes(exhausted.limit),
            "raise --memory-limit and the container's limit, or work on fewer parts or one --partition at a time"));
    } catch (const std::bad_alloc&) {
        return report_failure(
            Error::refused("out of memory", "lower --threads or --memory-limit, or free some memory"));
    } catch (const std::exception& error) {
        return report_failure(Error::refused(std::string("unexpected failure: ") + error.what(),
                                             "report this as a bug; no input was changed"));
    }
}
