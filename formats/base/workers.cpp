#include "formats/base/workers.h"

#include "formats/base/critical_path.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace parts {

struct TaskGroupState {
    std::shared_ptr<TaskGroupState> parent;
    size_t unfinished = 0;
    bool cancelled = false;
    std::exception_ptr failure;

    [[nodiscard]] bool lies_within(const TaskGroupState& outer) const {
        const TaskGroupState* group = this;
        while (group != nullptr && group != &outer)
            group = group->parent.get();
        return group != nullptr;
    }
};

namespace {

using GroupPtr = std::shared_ptr<TaskGroupState>;

thread_local const GroupPtr* running_group = nullptr;

size_t usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
}

class WorkerPool {
public:
    static WorkerPool& instance() {
        static WorkerPool pool;
        return pool;
    }
    ~WorkerPool() { stop(); }

    void resize(size_t threads) {
        stop();
        size_ = threads == 0 ? usable_cores() : threads;
    }
    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] bool has_idle() const { return spare_.load(std::memory_order_relaxed) > 0; }

    void submit(const GroupPtr& group, std::function<void()> body) {
        const std::lock_guard lock(mutex_);
        while (threads_.size() + 1 < size_)
            threads_.emplace_back([this] { work(); });
        queue_.push_back({group, std::move(body)});
        ++group->unfinished;
        --spare_;
        changed_.notify_all();
    }

    std::exception_ptr finish(TaskGroupState& group, bool cancel) {
        std::unique_lock lock(mutex_);
        group.cancelled |= cancel;
        while (group.unfinished != 0) {
            const auto own = std::ranges::find_if(queue_, [&](const Task& t) { return t.group->lies_within(group); });
            if (own == queue_.end())
                sleep(lock);
            else
                execute(own, lock);
        }
        group.cancelled = false;
        return std::exchange(group.failure, nullptr);
    }

private:
    struct Task {
        GroupPtr group;
        std::function<void()> body;
    };

    void sleep(std::unique_lock<std::mutex>& lock) {
        ++spare_;
        changed_.wait(lock);
        --spare_;
    }

    void execute(const std::deque<Task>::iterator& queued, std::unique_lock<std::mutex>& lock) {
        Task task = std::move(*queued);
        queue_.erase(queued);
        ++spare_;
        const bool cancelled = task.group->cancelled;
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
        if (failure && !task.group->failure) {
            task.group->failure = std::move(failure);
            task.group->cancelled = true;
        }
        if (--task.group->unfinished == 0)
            changed_.notify_all();
    }

    void work() {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
            if (queue_.empty())
                sleep(lock);
            else
                execute(queue_.begin(), lock);
        }
    }

    void stop() {
        {
            const std::lock_guard lock(mutex_);
            stopping_ = true;
            changed_.notify_all();
        }
        threads_.clear();
        stopping_ = false;
    }

    size_t size_ = usable_cores();
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> queue_;
    std::atomic<int64_t> spare_ = 0; ///< Sleeping threads minus queued tasks.
    bool stopping_ = false;
    std::vector<std::jthread> threads_;
};

} // namespace

void set_thread_count(size_t threads) {
    WorkerPool::instance().resize(threads);
}

size_t thread_count() {
    return WorkerPool::instance().size();
}

bool has_idle_worker() {
    return WorkerPool::instance().has_idle();
}

TaskGroup::TaskGroup() : state_(std::make_shared<TaskGroupState>()) {
    if (running_group != nullptr)
        state_->parent = *running_group;
}

TaskGroup::~TaskGroup() {
    WorkerPool::instance().finish(*state_, true);
}

void TaskGroup::run(std::function<void()> task) {
    WorkerPool::instance().submit(state_, std::move(task));
}

void TaskGroup::wait() {
    if (const std::exception_ptr failure = WorkerPool::instance().finish(*state_, false))
        std::rethrow_exception(failure);
}

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
    const size_t threads = std::min(count, thread_count());
    if (threads <= 1) {
        run_one_by_one(count, body);
        return;
    }
    std::atomic<size_t> next = 0;
    std::mutex mutex;
    size_t failed_at = count;
    std::exception_ptr failure;
    const auto drain = [&] {
        for (size_t i = next++; i < count; i = next++) {
            try {
                body(i);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (i < failed_at) {
                    failed_at = i;
                    failure = std::current_exception();
                }
            }
        }
    };
    TaskGroup group;
    for (size_t i = 0; i < threads; ++i)
        group.run(drain);
    group.wait();
    if (failure)
        std::rethrow_exception(failure);
}

void parallel_in_turns(size_t count, const std::function<void(size_t, const std::function<void()>&)>& body) {
    std::atomic<size_t> turn = 0;
    int64_t in_turn = 0;
    std::exception_ptr failure;
    parallel_for(count, [&](size_t i) {
        const auto await_turn = [&] {
            for (size_t now = turn; now != i; now = turn)
                turn.wait(now);
        };
        std::exception_ptr own_failure;
        try {
            std::optional<ChainTimer> timer;
            body(i, [&] {
                await_turn();
                timer.emplace(in_turn);
                if (failure)
                    std::rethrow_exception(failure);
            });
        } catch (...) {
            own_failure = std::current_exception();
        }
        await_turn();
        if (own_failure && !failure)
            failure = own_failure;
        ++turn;
        turn.notify_all();
        if (own_failure)
            std::rethrow_exception(own_failure);
    });
    shareable_nanoseconds() -= in_turn;
}

} // namespace parts
