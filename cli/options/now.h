#pragma once

#include "cli/options/command.h"

namespace parts::cli {

/// --now in Unix seconds. A date and time is in the server's zone.
std::optional<int64_t> given_now(const Invocation& invocation, const ExprContext& server);

} // namespace parts::cli
