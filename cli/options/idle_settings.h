#pragma once

#include "cli/options/command.h"

namespace parts::cli {

/// Warns of each --setting that is unknown, or that has no effect on the command.
void warn_of_idle_settings(const Command& command, const Invocation& invocation);

} // namespace parts::cli
