#include "cli/progress.h"

#include "cli/terminal.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <fmt/core.h>
#include <unistd.h>

namespace parts::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr size_t bar_cells = 30;
constexpr size_t bar_label_cells = 40;

std::atomic<bool> bar_is_shown = false;

} // namespace

ProgressBar::~ProgressBar() {
    erase_progress();
}

void ProgressBar::update(std::string_view label, uint64_t done, uint64_t total) {
    static const bool on_terminal = isatty(STDERR_FILENO) != 0;
    if (!on_terminal || total == 0)
        return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    const auto now = std::chrono::steady_clock::now();
    if (!lock.owns_lock() || now - drawn_at_ < redraw_interval)
        return;
    drawn_at_ = now;

    const double share = static_cast<double>(std::min(done, total)) / static_cast<double>(total);
    const std::string filled(static_cast<size_t>(share * bar_cells), '#');
    const std::string line = fmt::format("\r[{:.<{}}] {:3.0f}% {:.{}}\x1b[K", filled, bar_cells, share * 100,
                                         printable(label), bar_label_cells);
    std::fputs(line.c_str(), stderr);
    bar_is_shown = true;
}

void erase_progress() {
    if (bar_is_shown.exchange(false))
        std::fputs("\r\x1b[K", stderr);
}

} // namespace parts::cli
