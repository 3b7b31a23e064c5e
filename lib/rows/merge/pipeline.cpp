#include "lib/rows/merge/pipeline.h"

#include "formats/base/critical_path.h"
#include "formats/base/workers.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <numeric>

namespace parts {
namespace {

/// No task ever waits for another: each one that ends starts those it has made possible.
class PipelineRun {
public:
    explicit PipelineRun(const Pipeline& stages)
        : stages_(stages), next_of_lane_(stages.lanes), idle_lanes_(stages.lanes) {
        std::iota(idle_lanes_.begin(), idle_lanes_.end(), 0);
    }

    void run() {
        {
            const std::lock_guard lock(mutex_);
            start_ready_tasks();
        }
        tasks_.wait();
    }

private:
    struct Slot {
        std::unique_ptr<Window> window;
        size_t lanes_left = 0;
        bool ordered = false;
    };

    Slot& slot(size_t number) { return slots_[number - retired_]; }

    void start_ready_tasks() {
        if (!cutting_ && slots_.size() < thread_count() + 2) {
            cutting_ = true;
            tasks_.run([this] { cut_and_order(); });
        }
        if (!placing_ && placed_ < retired_ + slots_.size() && slot(placed_).ordered) {
            placing_ = true;
            tasks_.run([this, &window = *slot(placed_).window] { place(window); });
        }
    }

    /// The thread that cut a window orders it, while its keys are in that core's cache.
    void cut_and_order() {
        std::unique_ptr<Window> window = stages_.cut();
        if (!window)
            return;
        std::unique_lock lock(mutex_);
        Slot& added = slots_.emplace_back(Slot{std::move(window), stages_.lanes});
        cutting_ = false;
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
        for (const size_t lane : idle_lanes_)
            tasks_.run([this, lane] { write(lane); });
        idle_lanes_.clear();
        retire();
    }

    void write(size_t lane) {
        std::unique_lock lock(mutex_);
        while (next_of_lane_[lane] < placed_) {
            Slot& current = slot(next_of_lane_[lane]++);
            lock.unlock();
            stages_.write(lane, *current.window);
            lock.lock();
            --current.lanes_left;
            retire();
        }
        idle_lanes_.push_back(lane);
    }

    void retire() {
        for (; retired_ < placed_ && slots_.front().lanes_left == 0; ++retired_)
            slots_.pop_front();
        start_ready_tasks();
    }

    const Pipeline& stages_;
    std::mutex mutex_;
    std::deque<Slot> slots_;
    size_t retired_ = 0;
    size_t placed_ = 0;
    bool cutting_ = false;
    bool placing_ = false;
    std::vector<size_t> next_of_lane_;
    std::vector<size_t> idle_lanes_;
    TaskGroup tasks_;
};

} // namespace

void run_pipeline(const Pipeline& pipeline) {
    // A chain for each lane, then those of cutting and placing.
    std::vector<int64_t> chains(pipeline.lanes + 2);
    const auto timed = [](int64_t& chain, const auto& stage, auto&&... arguments) {
        const ChainTimer timer(chain);
        return stage(arguments...);
    };
    const Pipeline stages{
        .cut = [&] { return timed(chains[pipeline.lanes], pipeline.cut); },
        .order = [&](Window& window) { timed(shareable_nanoseconds(), pipeline.order, window); },
        .place = [&](Window& window) { timed(chains.back(), pipeline.place, window); },
        .lanes = pipeline.lanes,
        .write = [&](size_t lane, const Window& window) { timed(chains[lane], pipeline.write, lane, window); }};
    PipelineRun(stages).run();
    shareable_nanoseconds() += std::reduce(chains.begin(), chains.end()) - std::ranges::max(chains);
}

} // namespace parts
