#pragma once

#include <cstdint>
#include <functional>

// Measures, in a run on one thread, how much of the time more threads could have shared.

namespace parts {

/// The time this thread has spent outside the longest chain of dependent work.
int64_t& shareable_nanoseconds();

/// Calls `body(i)` in turn, for work that more threads would run side by side.
void run_one_by_one(size_t count, const std::function<void(size_t)>& body);

/// Adds to `chain` the time that passes while it lives, less what is shareable inside that.
class ChainTimer {
public:
    explicit ChainTimer(int64_t& chain);
    ChainTimer(const ChainTimer&) = delete;
    ChainTimer& operator=(const ChainTimer&) = delete;
    ~ChainTimer();

private:
    int64_t& chain_;
    int64_t started_;
};

} // namespace parts
