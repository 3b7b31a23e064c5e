#include "lib/rows/merge/pipeline.h"

#include "formats/base/invariant.h"
#include "formats/base/memory.h"
#include "formats/base/workers.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace parts {
namespace {

/// With more windows at hand, an idle thread less often takes over a column from another.
constexpr size_t spare_windows = 4;

/// No task ever waits for another: each one that ends starts those it has made possible.
class PipelineRun {
public:
    explicit PipelineRun(const Pipeline& stages)
        : stages_(stages), consumers_(stages.consumers + stages.late_consumers) {}

    void run() {
        {
            const std::lock_guard lock(mutex_);
            start_ready_tasks();
        }
        tasks_.wait();
        assert_invariant(slots_.empty() && retired_ == placed_, "every window that was cut is consumed");
    }

private:
    struct Slot {
        std::unique_ptr<Window> window;
        size_t consumers_left = 0;
        bool ordered = false;
        ThreadId thread = this_thread();
    };
    struct Consumer {
        size_t next = 0;
        bool is_running = false;
        ThreadId thread = nullptr;
    };

    Slot& slot(size_t number) {
        assert_invariant(number >= retired_ && number - retired_ < slots_.size(), "a window in use is in flight");
        return slots_[number - retired_];
    }

    /// Without memory to spare, one window is cut while another is written, unless even that is too much.
    static size_t least_windows() { return memory_budget().is_strained() ? 1 : 2; }

    void start_ready_tasks() {
        if (!cutting_ &&
            slots_.size() < (memory_budget().has_room() ? thread_count() + spare_windows : least_windows())) {
            cutting_ = true;
            tasks_.run([this] { cut_and_order(); }, cutter_);
        }
        if (!placing_ && placed_ < retired_ + slots_.size() && slot(placed_).ordered) {
            placing_ = true;
            tasks_.run([this, &window = *slot(placed_).window] { place(window); }, this_thread());
        }
    }

    /// The thread that cut a window orders it, while its keys are in that core's cache.
    void cut_and_order() {
        std::unique_ptr<Window> window = stages_.cut();
        if (!window)
            return;
        std::unique_lock lock(mutex_);
        Slot& added = slots_.emplace_back(Slot{std::move(window), consumers_.size()});
        cutting_ = false;
        cutter_ = this_thread();
        start_ready_tasks();
        lock.unlock();
        stages_.order(*added.window);
        lock.lock();
        added.ordered = true;
        start_ready_tasks();
    }

    void place(Window& window) {
        stages_.place(window);
        const std::lock_guard lock(mutex_);
        ++placed_;
        placing_ = false;
        start_consumers(0, stages_.consumers);
        advance();
    }

    [[nodiscard]] bool has_window_for(size_t consumer) const {
        return consumers_[consumer].next < (consumer < stages_.consumers ? placed_ : written_);
    }

    /// Data that passes from one core to another can cost a third of a merge, where the two share no cache.
    ThreadId thread_with_rows_of(size_t consumer) {
        return stages_.takes_rows_from_window(consumer) ? slot(consumers_[consumer].next).thread
                                                        : consumers_[consumer].thread;
    }

    void start_consumers(size_t first, size_t last) {
        for (size_t consumer = first; consumer < last; ++consumer)
            if (has_window_for(consumer) && !std::exchange(consumers_[consumer].is_running, true))
                tasks_.run([this, consumer] { consume(consumer); }, thread_with_rows_of(consumer));
    }

    void consume(size_t consumer) {
        std::unique_lock lock(mutex_);
        consumers_[consumer].thread = this_thread();
        while (has_window_for(consumer)) {
            Slot& current = slot(consumers_[consumer].next++);
            lock.unlock();
            stages_.consume(consumer, *current.window);
            lock.lock();
            --current.consumers_left;
            advance();
        }
        consumers_[consumer].is_running = false;
    }

    void advance() {
        while (written_ < placed_ && slot(written_).consumers_left == stages_.late_consumers) {
            ++written_;
            start_consumers(stages_.consumers, consumers_.size());
        }
        for (; retired_ < written_ && slots_.front().consumers_left == 0; ++retired_)
            slots_.pop_front();
        assert_invariant(retired_ <= written_ && written_ <= placed_, "windows pass the stages in order");
        start_ready_tasks();
    }

    const Pipeline& stages_;
    std::mutex mutex_;
    std::deque<Slot> slots_;
    size_t retired_ = 0;
    size_t written_ = 0; ///< By all consumers but the late ones.
    size_t placed_ = 0;
    bool cutting_ = false;
    bool placing_ = false;
    ThreadId cutter_ = nullptr;
    std::vector<Consumer> consumers_;
    TaskGroup tasks_;
};

void run_in_turn(const Pipeline& stages) {
    while (const std::unique_ptr<Window> window = stages.cut()) {
        stages.order(*window);
        stages.place(*window);
        for (size_t consumer = 0; consumer < stages.consumers + stages.late_consumers; ++consumer)
            stages.consume(consumer, *window);
    }
}

} // namespace

void run_pipeline(const Pipeline& pipeline) {
    if (pipeline.is_parallel && thread_count() > 1)
        PipelineRun(pipeline).run();
    else
        run_in_turn(pipeline);
}

} // namespace parts
