#pragma once

#include "cli/command.h"

namespace parts::cli {

/// --now in Unix seconds. A date and time is in the server's zone.
std::optional<int64_t> given_moment(const Invocation& invocation, const ExprContext& server);

} // namespace parts::cli
