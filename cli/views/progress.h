#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

namespace parts::cli {

enum class ProgressUnit : uint8_t {
    steps, ///< Of no meaning to the user, so no rate is shown.
    bytes,
};

/// A bar on stderr with the rate and the time left, drawn only on a terminal and only for work that lasts.
/// It is erased at the end.
class ProgressBar {
public:
    explicit ProgressBar(ProgressUnit unit = ProgressUnit::steps) : unit_(unit) {}
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    static bool is_visible();
    /// Cheap to call often, from any thread. Another `total` starts another stretch of work.
    void update(std::string_view label, uint64_t done, uint64_t total);

private:
    using Clock = std::chrono::steady_clock;

    [[nodiscard]] std::string pace_text(uint64_t done, Clock::time_point now) const;

    ProgressUnit unit_;
    std::mutex mutex_;
    Clock::time_point drawn_at_ = Clock::now();
    uint64_t total_ = 0;
    /// When this stretch was first seen, and how far it had come.
    Clock::time_point started_at_;
    uint64_t started_with_ = 0;
};

/// Erases the bar, if one is shown.
void erase_progress();

} // namespace parts::cli
