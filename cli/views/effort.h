#pragma once

#include "cli/views/json_writer.h"

#include <chrono>

namespace parts::cli {

/// What a run cost.
struct Effort {
    std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();

    [[nodiscard]] double seconds() const;
    void add_to(JsonWriter& json) const;
};

} // namespace parts::cli
