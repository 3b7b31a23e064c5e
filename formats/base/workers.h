#pragma once

#include "formats/base/executor.h"

#include <cstdint>
#include <span>

// Ways to share work among the threads of the calling thread's Context.

namespace parts {

/// How many threads work at once, the caller included.
size_t thread_count();

/// Groups nest freely: a thread that waits for a group runs that group's tasks, and those of groups made inside
/// them, but never unrelated work.
class TaskGroup {
public:
    TaskGroup();
    TaskGroup(const TaskGroup&) = delete;
    TaskGroup& operator=(const TaskGroup&) = delete;
    /// Drops the tasks that have not started, and waits for the others.
    ~TaskGroup();

    /// May be called from any thread, also from the group's own tasks. The `preferred` thread has the task's data
    /// in its cache, and another takes the task only when it has nothing else to do.
    void run(std::function<void()> task, ThreadId preferred = nullptr);
    /// Rethrows the first failure, after which no further task of the group starts.
    void wait();

private:
    Executor& executor_;
    Executor::GroupPtr group_;
};

/// Work that its owner could also do itself, such as one block to compress. Only a few exist at a time.
class SideTask {
public:
    /// Whether a thread has nothing to do, and there is memory for one more result.
    static bool is_welcome();

    explicit SideTask(std::function<void()> work);
    ~SideTask();

    [[nodiscard]] bool is_done() const { return done_; }
    /// Rethrows the work's failure.
    void wait() { tasks_.wait(); }

private:
    Executor& executor_;
    std::atomic<bool> done_ = false;
    TaskGroup tasks_;
};

/// Calls `body(i)` for each i below `count`, starting them in ascending order.
/// Of several failures, the one with the lowest i is rethrown.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

/// Like parallel_for, for jobs that each expect to need `bytes[i]` of memory: as many run at once as the budget
/// holds, and at least one.
void parallel_within_budget(std::span<const uint64_t> bytes, const std::function<void(size_t)>& body);

/// Like parallel_for, but `body` gets a function to call once: it returns when all earlier bodies have ended.
/// What follows that call therefore runs in order.
void parallel_in_turns(size_t count, const std::function<void(size_t, const std::function<void()>&)>& body);

/// True when a thread has nothing to do, so that splitting work further would pay.
bool has_idle_worker();

} // namespace parts
