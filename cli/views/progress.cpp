#include "cli/views/progress.h"

#include "cli/views/terminal.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fmt/core.h>
#include <unistd.h>
#include <utility>

namespace parts::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr size_t bar_cells = 20;

std::atomic<bool> bar_is_shown = false;

std::string duration_text(double seconds) {
    const auto whole = static_cast<uint64_t>(std::min(seconds, 1e8)) + 1;
    if (whole < 3600)
        return fmt::format("{}:{:02}", whole / 60, whole % 60);
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

} // namespace

ProgressBar::~ProgressBar() {
    erase_progress();
}

bool ProgressBar::is_visible() {
    static const bool on_terminal = isatty(STDERR_FILENO) != 0;
    return on_terminal;
}

std::string ProgressBar::pace_text(uint64_t done, Clock::time_point now) const {
    if (done <= started_with_ || now == started_at_)
        return {};
    const double rate =
        static_cast<double>(done - started_with_) / std::chrono::duration<double>(now - started_at_).count();
    const std::string speed = unit_ == ProgressUnit::bytes ? format_bytes(static_cast<uint64_t>(rate)) + "/s, " : "";
    return fmt::format("{}{} left  ", speed, duration_text(static_cast<double>(total_ - done) / rate));
}

void ProgressBar::update(std::string_view label, uint64_t done, uint64_t total) {
    if (!is_visible() || total == 0)
        return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock.owns_lock())
        return;
    const auto now = Clock::now();
    done = std::min(done, total);
    if (std::exchange(total_, total) != total || done < started_with_) {
        started_at_ = now;
        started_with_ = done;
    }
    if (now - drawn_at_ < redraw_interval)
        return;
    drawn_at_ = now;

    const double fraction = static_cast<double>(done) / static_cast<double>(total);
    const std::string filled(static_cast<size_t>(fraction * bar_cells), '#');
    const std::string line = fmt::format("[{:.<{}}] {:3.0f}% {}{}", filled, bar_cells, fraction * 100,
                                         pace_text(done, now), printable(label));
    // A line that wrapped could not be erased.
    std::fputs(fmt::format("\r{:.{}}\x1b[K", line, terminal_width(STDERR_FILENO) - 1).c_str(), stderr);
    bar_is_shown = true;
}

void erase_progress() {
    if (bar_is_shown.exchange(false))
        std::fputs("\r\x1b[K", stderr);
}

} // namespace parts::cli
