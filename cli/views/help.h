#pragma once

#include "cli/options/command.h"

namespace parts::cli {

void print_overview(const std::vector<Command>& commands);
void print_command_help(const Command& command);

} // namespace parts::cli
