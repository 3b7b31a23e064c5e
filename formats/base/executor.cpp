#include "formats/base/executor.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace parts {

struct Executor::Group {
    GroupPtr parent;
    size_t unfinished = 0;
    bool cancelled = false;
    std::exception_ptr failure;

    /// Every group lies within null.
    [[nodiscard]] bool lies_within(const Group* outer) const {
        const Group* group = this;
        while (group != nullptr && group != outer)
            group = group->parent.get();
        return group == outer;
    }
};

namespace {

thread_local const Executor::GroupPtr* running_group = nullptr;

} // namespace

ThreadId this_thread() {
    return static_cast<ThreadId>(&running_group);
}

class Executor::Pool {
public:
    Pool(size_t workers, std::function<void()> on_start) : workers_(workers), on_start_(std::move(on_start)) {
        sleepers_.reserve(workers + 1);
    }

    ~Pool() {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
        while (wake_one([](const Sleeper&) { return true; })) {
        }
    }

    [[nodiscard]] int64_t spare() const { return spare_.load(std::memory_order_relaxed); }

    void submit(const GroupPtr& group, std::function<void()> body, ThreadId preferred) {
        const std::lock_guard lock(mutex_);
        start_workers();
        queue_.push_back({group, std::move(body), preferred});
        ++group->unfinished;
        --spare_;
        wake_for(queue_.back());
    }

    std::exception_ptr finish(Group& group, bool cancel) {
        std::unique_lock lock(mutex_);
        group.cancelled |= cancel;
        while (group.unfinished != 0)
            run_or_sleep(&group, lock);
        // This thread may have been woken for a task that it now leaves to another.
        if (!queue_.empty())
            wake_for(queue_.front());
        group.cancelled = false;
        return std::exchange(group.failure, nullptr);
    }

private:
    struct Task {
        GroupPtr group;
        std::function<void()> body;
        ThreadId preferred;
    };
    struct Sleeper {
        const Group* awaited; ///< Null for a worker that takes any task.
        ThreadId thread = this_thread();
        std::condition_variable signal;
        bool woken = false;
    };

    /// A container may allow fewer threads than it has cores. Whoever waits for a task runs it, so any number will do.
    void start_workers() try {
        while (threads_.size() < workers_)
            threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
        workers_ = threads_.size();
    }

    /// The last to fall asleep has the warmest cache.
    template <class Test>
    bool wake_one(Test test) {
        const auto found = std::find_if(sleepers_.rbegin(), sleepers_.rend(), [&](Sleeper* s) { return test(*s); });
        if (found == sleepers_.rend())
            return false;
        (*found)->woken = true;
        (*found)->signal.notify_one();
        sleepers_.erase(std::next(found).base());
        return true;
    }

    void wake_for(const Task& task) {
        const auto may_run = [&](const Sleeper& sleeper) { return task.group->lies_within(sleeper.awaited); };
        if (!wake_one([&](const Sleeper& sleeper) { return sleeper.thread == task.preferred && may_run(sleeper); }))
            wake_one(may_run);
    }

    /// The oldest task that no other thread is preferred for, or else the oldest of all. Of thousands it sees a few.
    std::deque<Task>::iterator choose_task(const Group* awaited) {
        constexpr size_t most_passed_over = 32;
        auto oldest = queue_.end();
        size_t passed_over = 0;
        for (auto task = queue_.begin(); task != queue_.end() && passed_over < most_passed_over; ++task) {
            if (!task->group->lies_within(awaited))
                continue;
            if (task->preferred == nullptr || task->preferred == this_thread())
                return task;
            if (passed_over++ == 0)
                oldest = task;
        }
        return oldest;
    }

    void run_or_sleep(const Group* awaited, std::unique_lock<std::mutex>& lock) {
        const auto found = choose_task(awaited);
        if (found != queue_.end())
            return execute(found, lock);
        Sleeper sleeper{awaited};
        sleepers_.push_back(&sleeper);
        ++spare_;
        sleeper.signal.wait(lock, [&] { return sleeper.woken; });
        --spare_;
    }

    void execute(const std::deque<Task>::iterator& queued, std::unique_lock<std::mutex>& lock) {
        Task task = std::move(*queued);
        queue_.erase(queued);
        ++spare_;
        Group& group = *task.group;
        const bool cancelled = group.cancelled;
        lock.unlock();
        std::exception_ptr failure;
        const GroupPtr* outer = std::exchange(running_group, &task.group);
        try {
            if (!cancelled)
                task.body();
        } catch (...) {
            failure = std::current_exception();
        }
        task.body = nullptr;
        running_group = outer;
        lock.lock();
        if (failure && !group.failure) {
            group.failure = std::move(failure);
            group.cancelled = true;
        }
        if (--group.unfinished == 0)
            wake_one([&](const Sleeper& sleeper) { return sleeper.awaited == &group; });
    }

    void work() {
        on_start_();
        std::unique_lock lock(mutex_);
        while (!stopping_)
            run_or_sleep(nullptr, lock);
    }

    size_t workers_;
    std::function<void()> on_start_;
    std::mutex mutex_;
    std::deque<Task> queue_;
    std::vector<Sleeper*> sleepers_;
    std::atomic<int64_t> spare_ = 0; ///< Sleeping threads minus queued tasks.
    bool stopping_ = false;
    std::vector<std::jthread> threads_;
};

Executor::Executor(size_t threads, std::function<void()> on_start)
    : threads_(threads), pool_(std::make_unique<Pool>(threads - 1, std::move(on_start))) {}

Executor::~Executor() = default;

bool Executor::has_idle(size_t ignored) const {
    return pool_->spare() + static_cast<int64_t>(ignored) > 0;
}

Executor::GroupPtr Executor::new_group() {
    return std::make_shared<Group>(Group{running_group != nullptr ? *running_group : nullptr});
}

void Executor::submit(const GroupPtr& group, std::function<void()> task, ThreadId preferred) {
    pool_->submit(group, std::move(task), preferred);
}

std::exception_ptr Executor::finish(Group& group, bool cancel) {
    return pool_->finish(group, cancel);
}

} // namespace parts
