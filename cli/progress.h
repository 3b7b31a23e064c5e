#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace parts::cli {

/// A bar on stderr, drawn only on a terminal and only for work that lasts. It is erased at the end.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// Cheap to call often, from any thread.
    void update(std::string_view label, uint64_t done, uint64_t total);

private:
    std::mutex mutex_;
    std::chrono::steady_clock::time_point drawn_at_ = std::chrono::steady_clock::now();
};

/// Erases the bar, if one is shown.
void erase_progress();

} // namespace parts::cli
