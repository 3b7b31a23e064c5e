#include "lib/rows/sort/row_sorter.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "formats/storage/spill.h"
#include "lib/rows/merge/window_cutter.h"
#include "lib/rows/sort/spilled_block.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <list>

namespace parts {
namespace {

/// The words and row numbers that sorting needs for each row.
constexpr uint64_t sorting_row_bytes = 28;
/// One run fills while two are sorted, and those exist in part twice.
constexpr uint64_t runs_in_memory = 4;
/// Larger runs sort no faster, and keep fewer threads busy.
constexpr uint64_t max_run_bytes = 32 << 20;
constexpr size_t max_open_runs = 128;
constexpr size_t windows_at_once = 3;

/// Sorted rows in a scratch file, as small blocks.
struct SpilledRun {
    std::vector<Spill::Record> chunks;
    Block no_rows;
    BatchLimits size{0, 0};
    uint64_t largest_chunk = 0;

    /// Appends the rows of `block`, in chunks of about `chunk_bytes`.
    void add(const Block& block, uint64_t chunk_bytes, Spill& spill) {
        no_rows = take(block, {});
        const size_t usual = std::max<uint64_t>(chunk_bytes * block.rows / (memory_size(block) + 1), 1);
        Bytes packed;
        for (size_t done = 0, count = usual; done < block.rows;) {
            const Block chunk = slice(block, done, std::min(done + count, block.rows));
            const uint64_t bytes = memory_size(chunk);
            count = std::clamp<uint64_t>(chunk_bytes * chunk.rows / (bytes + 1), 1, std::min(usual, 8 * chunk.rows));
            if (bytes > 2 * chunk_bytes && chunk.rows > 1)
                continue;
            write_spilled(chunk, packed);
            chunks.push_back(spill.add(view(packed)));
            size = {size.rows + chunk.rows, size.bytes + byte_size(chunk)};
            largest_chunk = std::max(largest_chunk, bytes);
            done += chunk.rows;
        }
    }
};

class RunReader final : public RowSource {
public:
    RunReader(const SpilledRun& run, const Spill& spill) : run_(run), spill_(spill) {}

    std::optional<Block> next() override {
        if (next_ == run_.chunks.size())
            return std::nullopt;
        Bytes packed;
        spill_.read(run_.chunks[next_++], packed);
        return read_spilled(packed, run_.no_rows);
    }

private:
    const SpilledRun& run_;
    const Spill& spill_;
    size_t next_ = 0;
};

class RunMerge final : public RowSource {
public:
    RunMerge(const SortOptions& options, MergeInputs runs)
        : options_(options),
          cutter_(std::move(runs), options.key, options.reduce ? EqualKeys::stay_together : EqualKeys::may_split,
                  {WindowCutter::usual_window.rows,
                   std::min(WindowCutter::usual_window.bytes, options.memory_bytes / 16)}) {}

    std::optional<Block> next() override {
        if (ready_.empty())
            merge_windows();
        if (ready_.empty())
            return std::nullopt;
        Block block = std::move(ready_.front()->merging);
        ready_.pop_front();
        return block;
    }

private:
    void merge_windows() {
        while (ready_.size() < std::min(thread_count(), windows_at_once) &&
               (ready_.empty() || memory_budget().has_room())) {
            std::unique_ptr<Window> window = cutter_.next();
            if (!window || window->rows == 0)
                break;
            ready_.push_back(std::move(window));
        }
        parallel_for(ready_.size(), [&](size_t i) {
            const KeyOrder order = cutter_.order(*ready_[i], options_.reduce != nullptr);
            Block& block = ready_[i]->merging;
            block = options_.reduce ? options_.reduce(block, order) : take(block, order.rows);
        });
    }

    const SortOptions& options_;
    WindowCutter cutter_;
    std::deque<std::unique_ptr<Window>> ready_;
};

} // namespace

class RowSorter::Runs {
public:
    explicit Runs(SortOptions options)
        : options_(std::move(options)), run_bytes_(std::min(options_.memory_bytes / runs_in_memory, max_run_bytes)),
          chunk_bytes_(std::clamp<uint64_t>(options_.memory_bytes / 256, 16 << 10, 512 << 10)), spill_(new_spill()) {}

    void add(Block block) {
        if (block.rows == 0)
            return;
        const uint64_t bytes = memory_size(block) + sorting_row_bytes * block.rows;
        if (!pending_.empty() && pending_bytes_ + bytes > run_bytes_)
            spill_pending();
        pending_bytes_ += bytes;
        const size_t rows = block.rows;
        pending_.push_back({std::move(block), 0, rows});
    }

    BatchLimits size() {
        end_input();
        return size_;
    }

    std::optional<Block> next() {
        end_input();
        if (only_run_)
            return std::exchange(only_run_, std::nullopt);
        if (!merge_ && !runs_.empty())
            merge_ = last_merge();
        return merge_ ? merge_->next() : std::nullopt;
    }

private:
    std::unique_ptr<Spill> new_spill() {
        return std::make_unique<Spill>(options_.scratch_file + "." + std::to_string(spills_++), 0);
    }

    [[nodiscard]] Block sort(std::vector<BlockRange> ranges) const {
        Block block = join_ranges(std::move(ranges));
        if (options_.prepare)
            block = options_.prepare(std::move(block));
        const KeyOrder order = order_by_key(key_of(block, options_.key), block.rows, options_.reduce != nullptr);
        if (options_.reduce && block.rows != 0 && std::ranges::count(order.starts_group, 0) != 0)
            return options_.reduce(block, order);
        // One column at a time stays in cache, and makes room for the next.
        for (ColumnPtr& column : block.columns)
            column = std::make_shared<const Column>(take(*column, order.rows));
        return block;
    }

    void spill_pending() {
        SpilledRun& run = runs_.emplace_back();
        pending_bytes_ = 0;
        sorting_.emplace_back([this, &run, ranges = std::exchange(pending_, {})]() mutable {
            run.add(sort(std::move(ranges)), chunk_bytes_, *spill_);
        });
        // Waiting for the newest run sorts it on this thread, and leaves the other threads their next ones.
        while (sorting_.size() > (thread_count() == 1 ? 0 : memory_budget().has_room() ? thread_count() : 1)) {
            const auto done = std::ranges::find_if(sorting_, &SideTask::is_done);
            const auto awaited = done != sorting_.end() ? done : std::prev(sorting_.end());
            awaited->wait();
            sorting_.erase(awaited);
        }
    }

    void end_input() {
        if (pending_.empty())
            return;
        if (runs_.empty()) {
            Block block = sort(std::exchange(pending_, {}));
            size_ = {block.rows, byte_size(block)};
            if (block.rows != 0)
                only_run_ = std::move(block);
            return;
        }
        spill_pending();
        for (; !sorting_.empty(); sorting_.pop_back())
            sorting_.back().wait();
        for (const SpilledRun& run : runs_)
            size_ = {size_.rows + run.size.rows, size_.bytes + run.size.bytes};
    }

    /// The runs from `first` that fit in memory together, and at least two. Moves `first` past them.
    std::unique_ptr<RowSource> merge_from(size_t& first) const {
        MergeInputs inputs;
        for (uint64_t bytes = 0; first < runs_.size() && inputs.size() < max_open_runs; ++first) {
            bytes += 2 * runs_[first].largest_chunk;
            if (inputs.size() >= 2 && bytes > options_.memory_bytes)
                break;
            inputs.push_back(stream_input(std::make_unique<RunReader>(runs_[first], *spill_), nullptr));
        }
        return std::make_unique<RunMerge>(options_, std::move(inputs));
    }

    std::unique_ptr<RowSource> last_merge() {
        while (true) {
            size_t first = 0;
            if (std::unique_ptr<RowSource> merge = merge_from(first); first == runs_.size())
                return merge;
            std::deque<SpilledRun> longer;
            std::unique_ptr<Spill> spill = new_spill();
            for (first = 0; first < runs_.size();) {
                SpilledRun& run = longer.emplace_back();
                for (const auto merge = merge_from(first); const std::optional<Block> block = merge->next();)
                    run.add(*block, chunk_bytes_, *spill);
            }
            runs_ = std::move(longer);
            spill_ = std::move(spill);
        }
    }

    SortOptions options_;
    uint64_t run_bytes_;
    uint64_t chunk_bytes_;
    size_t spills_ = 0;
    std::unique_ptr<Spill> spill_;
    std::vector<BlockRange> pending_;
    uint64_t pending_bytes_ = 0;
    std::deque<SpilledRun> runs_;
    std::optional<Block> only_run_;
    BatchLimits size_{0, 0};
    std::unique_ptr<RowSource> merge_;
    std::list<SideTask> sorting_; ///< One for each run on its way to the file.
};

std::string temporary_scratch_file() {
    static std::atomic<uint64_t> count = 0;
    const char* const directory = std::getenv("TMPDIR");
    return fmt::format("{}/parts-sort-{}-{}", directory != nullptr && *directory != 0 ? directory : "/tmp", getpid(),
                       count++);
}

Block first_of_each_group(const Block& block, const KeyOrder& order) {
    return take(block, first_rows(order));
}

RowSorter::RowSorter(SortOptions options) : runs_(std::make_unique<Runs>(std::move(options))) {}

RowSorter::~RowSorter() = default;

void RowSorter::add(Block block) {
    runs_->add(std::move(block));
}

std::optional<Block> RowSorter::next() {
    return runs_->next();
}

BatchLimits RowSorter::size() {
    return runs_->size();
}

} // namespace parts
