#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace parts {

/// How many threads work at once, the caller included. Set it while no task runs; 0 means the usable cores.
void set_thread_count(size_t threads);
size_t thread_count();

/// Tasks on the process's shared threads. Groups nest freely: a thread that waits for a group runs that
/// group's tasks, and those of groups made inside them, but never unrelated work.
class TaskGroup {
public:
    TaskGroup();
    TaskGroup(const TaskGroup&) = delete;
    TaskGroup& operator=(const TaskGroup&) = delete;
    /// Drops the tasks that have not started, and waits for the others.
    ~TaskGroup();

    /// May be called from any thread, also from the group's own tasks.
    void run(std::function<void()> task);
    /// Rethrows the first failure, after which no further task of the group starts.
    void wait();

private:
    std::shared_ptr<struct TaskGroupState> state_;
};

/// Calls `body(i)` for each i below `count`, starting them in ascending order.
/// Of several failures, the one with the lowest i is rethrown.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

/// Like parallel_for, but `body` gets a function to call once: it returns when all earlier bodies have ended.
/// What follows that call therefore runs in order.
void parallel_in_turns(size_t count, const std::function<void(size_t, const std::function<void()>&)>& body);

/// True when a thread has nothing to do, so that splitting work further would pay.
bool has_idle_worker();

} // namespace parts
