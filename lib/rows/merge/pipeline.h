#pragma once

#include "lib/rows/merge/window.h"

#include <functional>

namespace parts {

/// The stages that each window passes, in this order. Only a few windows exist at a time.
struct Pipeline {
    std::function<std::unique_ptr<Window>()> cut;        ///< One at a time; null at the end.
    std::function<void(Window&)> order = [](Window&) {}; ///< Several windows at once.
    std::function<void(Window&)> place = [](Window&) {}; ///< One at a time, in turn.
    size_t consumers = 0;
    size_t late_consumers = 0; ///< Numbered after the others. They see a window when those have all done with it.
    /// Each consumer sees the windows in turn, and the consumers run side by side.
    std::function<void(size_t consumer, Window&)> consume;
    /// Whether a consumer's rows lie in the window, and not in readers of its own.
    std::function<bool(size_t consumer)> takes_rows_from_window = [](size_t) { return true; };
    /// False to take one window at a time, on the calling thread, because others have pipelines of their own.
    bool is_parallel = true;
};

void run_pipeline(const Pipeline& pipeline);

} // namespace parts
