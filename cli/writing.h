#pragma once

#include "cli/command.h"
#include "cli/json_writer.h"
#include "cli/opening.h"
#include "lib/build/install/write_options.h"

#include <chrono>

// What the commands that write parts have in common.

namespace parts::cli {

/// --output, --in-place, --dry-run and --no-fsync, after the command's own.
std::vector<Option> with_write_options(std::vector<Option> own);

/// Fills `options` from the command line and runs `work` under a progress bar. SIGINT and SIGTERM stop the work,
/// let it clean up, and then end the process as they would have.
void run_writing(const Invocation& invocation, WriteOptions& options, const std::function<void()>& work);

/// What a run cost.
struct Effort {
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

    [[nodiscard]] double seconds() const;
    void add_to(JsonWriter& json) const;
};

/// Says how to put the written parts to use, and what to beware of.
void print_install_steps(const TableSnapshot& found, const WriteOptions& options,
                         const std::vector<std::string>& written, const std::vector<std::string>& sources);

} // namespace parts::cli
