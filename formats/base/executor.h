#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>

namespace parts {

/// Tells threads apart. Null stands for none.
using ThreadId = const void*;
ThreadId this_thread();

/// The worker threads of a Context. Use them through workers.h.
class Executor {
public:
    struct Group;
    using GroupPtr = std::shared_ptr<Group>;

    /// `threads` counts the caller. The others start with the first task, and call `on_start`.
    Executor(size_t threads, std::function<void()> on_start);
    ~Executor();

    [[nodiscard]] size_t threads() const { return threads_; }
    /// Whether more threads sleep than tasks wait, not counting `ignored` of the tasks.
    [[nodiscard]] bool has_idle(size_t ignored) const;

    /// The group lies within that of the task which makes it.
    static GroupPtr new_group();
    void submit(const GroupPtr& group, std::function<void()> task, ThreadId preferred);
    /// Runs the tasks within `group` until its own have ended, and returns their first failure.
    /// With `cancel`, those that have not started are dropped.
    std::exception_ptr finish(Group& group, bool cancel);

    std::atomic<size_t> side_tasks = 0; ///< How many SideTasks hold a result.
    std::atomic<size_t> running_side_tasks = 0;

private:
    class Pool;
    size_t threads_;
    std::unique_ptr<Pool> pool_;
};

} // namespace parts
