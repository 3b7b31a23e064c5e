#pragma once

#include "cli/options/command.h"
#include "cli/options/opening.h"
#include "cli/views/progress.h"
#include "lib/install/write_options.h"

// What the commands that write parts have in common.

namespace parts::cli {

/// The command's own options, and those that say how the sources are taken.
std::vector<Option> with_source_options(std::vector<Option> own);
/// The same, with --output, --in-place and --dry-run.
std::vector<Option> with_write_options(std::vector<Option> own);

/// All but where the parts go.
void read_write_options(const Invocation& invocation, WriteOptions& options);

/// Fills `options` from the command line and runs `work` under a progress bar. SIGINT and SIGTERM stop the work,
/// let it clean up, say what it has changed, and then end the process as they would have.
void run_writing(const Invocation& invocation, WriteOptions& options, const std::function<void()>& work,
                 ProgressUnit unit = ProgressUnit::steps);
/// For the end of the text output of a run that has written parts.
void print_next_step(const Invocation& invocation);

} // namespace parts::cli
