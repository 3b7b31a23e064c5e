#include "formats/base/workers.h"

#include "formats/base/context.h"

#include <algorithm>
#include <mutex>

namespace parts {
namespace {

constexpr size_t side_tasks_per_thread = 6;
constexpr size_t queued_for_each_helper = 2;

/// Hands out the numbers below a count to several threads, and keeps the failure of the lowest.
class NumberedJobs {
public:
    NumberedJobs(size_t count, const std::function<void(size_t)>& body)
        : count_(count), body_(body), failed_at_(count) {}

    std::atomic<size_t> next = 0;

    void run(size_t i) try { body_(i); } catch (...) {
        const std::lock_guard lock(mutex_);
        next = count_;
        if (i < failed_at_) {
            failed_at_ = i;
            failure_ = std::current_exception();
        }
    }

    void rethrow() const {
        if (failure_)
            std::rethrow_exception(failure_);
    }

private:
    size_t count_;
    const std::function<void(size_t)>& body_;
    std::mutex mutex_;
    size_t failed_at_;
    std::exception_ptr failure_;
};

} // namespace

size_t thread_count() {
    return Context::current().executor.threads();
}

bool has_idle_worker() {
    return Context::current().executor.has_idle(0);
}

TaskGroup::TaskGroup() : executor_(Context::current().executor), group_(Executor::new_group()) {}

TaskGroup::~TaskGroup() {
    executor_.finish(*group_, true);
}

void TaskGroup::run(std::function<void()> task, ThreadId preferred) {
    executor_.submit(group_, std::move(task), preferred);
}

void TaskGroup::wait() {
    if (const std::exception_ptr failure = executor_.finish(*group_, false))
        std::rethrow_exception(failure);
}

bool SideTask::is_welcome() {
    const Context& context = Context::current();
    const Executor& executor = context.executor;
    // A thread that helps already is given its next task in advance, or it would sleep between every two.
    return executor.has_idle(queued_for_each_helper * executor.running_side_tasks) &&
           executor.side_tasks < side_tasks_per_thread * executor.threads() && context.memory.has_room();
}

SideTask::SideTask(std::function<void()> work) : executor_(Context::current().executor) {
    tasks_.run([this, work = std::move(work)] {
        ++executor_.running_side_tasks;
        const auto leave = [](Executor* executor) { --executor->running_side_tasks; };
        const std::unique_ptr<Executor, decltype(leave)> running(&executor_);
        work();
        done_ = true;
    });
    ++executor_.side_tasks;
}

SideTask::~SideTask() {
    --executor_.side_tasks;
}

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
    const size_t threads = std::min(count, thread_count());
    if (threads <= 1) {
        for (size_t i = 0; i < count; ++i)
            body(i);
        return;
    }
    NumberedJobs jobs(count, body);
    TaskGroup group;
    for (size_t thread = 0; thread < threads; ++thread)
        group.run([&] {
            for (size_t i = jobs.next++; i < count; i = jobs.next++)
                jobs.run(i);
        });
    group.wait();
    jobs.rethrow();
}

void parallel_within_budget(std::span<const uint64_t> bytes, const std::function<void(size_t)>& body) {
    if (bytes.size() <= 1 || thread_count() == 1)
        return parallel_for(bytes.size(), body);
    MemoryBudget& budget = memory_budget();
    NumberedJobs jobs(bytes.size(), body);
    std::mutex mutex;
    size_t running = 0;
    std::function<void()> start_those_that_fit;
    TaskGroup group;
    start_those_that_fit = [&] {
        for (size_t i = jobs.next; i < bytes.size() && running < thread_count() && budget.claim(bytes[i], running == 0);
             i = jobs.next) {
            ++jobs.next;
            ++running;
            group.run([&, i] {
                jobs.run(i);
                budget.give_back(bytes[i]);
                const std::lock_guard lock(mutex);
                --running;
                start_those_that_fit();
            });
        }
    };
    {
        const std::lock_guard lock(mutex);
        start_those_that_fit();
    }
    group.wait();
    jobs.rethrow();
}

void parallel_in_turns(size_t count, const std::function<void(size_t, const std::function<void()>&)>& body) {
    std::atomic<size_t> turn = 0;
    std::exception_ptr failure;
    parallel_for(count, [&](size_t i) {
        const auto await_turn = [&] {
            for (size_t now = turn; now != i; now = turn)
                turn.wait(now);
        };
        std::exception_ptr own_failure;
        try {
            body(i, [&] {
                await_turn();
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
}

} // namespace parts
