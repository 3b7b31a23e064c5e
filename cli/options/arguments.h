#pragma once

#include "cli/options/command.h"

namespace parts::cli {

struct Request {
    const Command* command = nullptr; ///< Null if help or the version was asked for, and has been printed.
    Invocation invocation;
};

/// Throws a usage Error that points to the command's help.
Request parse_arguments(const std::vector<Command>& commands, int argc, const char* const* argv);

} // namespace parts::cli
