#pragma once

#include "lib/check/triage.h"

namespace parts {

constexpr std::string_view repair_script_title = "#!/bin/sh\n# Repairs what `parts check` found.";

/// The options with which the tables were opened, which each command needs too.
using CommandOptions = std::vector<std::string>;

/// A finding's commands, for a shell.
std::vector<std::string> command_lines(const Finding& finding, const CommandOptions& options);

/// The commands of all damage, and then a check. What no command mends stands in comments.
std::string repair_script(const std::vector<TableReport>& reports, const CommandOptions& options);

} // namespace parts
