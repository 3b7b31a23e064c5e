#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace parts {

/// What an expression may depend on besides its columns.
struct ExprContext {
    /// The server's zone, for DateTime types that name none. Empty for this machine's.
    std::string timezone;
    /// The Unix time that now() and today() stand for. Without it they read the clock when they are bound.
    std::optional<int64_t> now;
};

} // namespace parts
