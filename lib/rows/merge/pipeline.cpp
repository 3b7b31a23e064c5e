#include "lib/rows/merge/pipeline.h"

#include "formats/base/critical_path.h"
#include "formats/base/memory.h"
#include "formats/base/workers.h"

#include <algorithm>
#include <deque>
#include <mutex>

namespace parts {
namespace {

/// No task ever waits for another: each one that ends starts those it has made possible.
class PipelineRun {
public:
    explicit PipelineRun(const Pipeline& stages) : stages_(stages), lanes_(stages.lanes + stages.late_lanes) {}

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
    struct Lane {
        size_t next = 0;
        bool is_running = false;
    };

    Slot& slot(size_t number) { return slots_[number - retired_]; }

    /// Without memory to spare, one window is cut while another is written, unless even that is too much.
    static size_t least_windows() { return memory_budget().is_strained() ? 1 : 2; }

    void start_ready_tasks() {
        if (!cutting_ && slots_.size() < (memory_budget().has_room() ? thread_count() + 2 : least_windows())) {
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
        Slot& added = slots_.emplace_back(Slot{std::move(window), lanes_.size()});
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
        start_lanes(0, stages_.lanes);
        advance();
    }

    void start_lanes(size_t first, size_t last) {
        for (size_t lane = first; lane < last; ++lane)
            if (!std::exchange(lanes_[lane].is_running, true))
                tasks_.run([this, lane] { write(lane); });
    }

    void write(size_t lane) {
        std::unique_lock lock(mutex_);
        while (lanes_[lane].next < (lane < stages_.lanes ? placed_ : written_)) {
            Slot& current = slot(lanes_[lane].next++);
            lock.unlock();
            stages_.write(lane, *current.window);
            lock.lock();
            --current.lanes_left;
            advance();
        }
        lanes_[lane].is_running = false;
    }

    void advance() {
        for (; written_ < placed_ && slot(written_).lanes_left == stages_.late_lanes; ++written_)
            start_lanes(stages_.lanes, lanes_.size());
        for (; retired_ < written_ && slots_.front().lanes_left == 0; ++retired_)
            slots_.pop_front();
        start_ready_tasks();
    }

    const Pipeline& stages_;
    std::mutex mutex_;
    std::deque<Slot> slots_;
    size_t retired_ = 0;
    size_t written_ = 0; ///< By all lanes but the late ones.
    size_t placed_ = 0;
    bool cutting_ = false;
    bool placing_ = false;
    std::vector<Lane> lanes_;
    TaskGroup tasks_;
};

void run_in_turn(const Pipeline& stages) {
    // A chain for each lane, then those of cutting and placing.
    const size_t lanes = stages.lanes + stages.late_lanes;
    Chains chains(lanes + 2);
    const auto in_chain = [&](size_t chain, const auto& stage, auto&&... arguments) {
        const Chains::Link link(chains, stages.may_share ? chain : 0);
        return stage(arguments...);
    };
    while (const std::unique_ptr<Window> window = in_chain(lanes, stages.cut)) {
        run_unshared([&] { stages.order(*window); });
        in_chain(lanes + 1, stages.place, *window);
        for (size_t lane = 0; lane < lanes; ++lane)
            in_chain(lane, stages.write, lane, *window);
    }
}

} // namespace

void run_pipeline(const Pipeline& pipeline) {
    if (pipeline.may_share && thread_count() > 1)
        PipelineRun(pipeline).run();
    else
        run_in_turn(pipeline);
}

} // namespace parts
