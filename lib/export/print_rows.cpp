#include "lib/export/print_rows.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "lib/scan/plain_sized.h"

#include <atomic>
#include <mutex>

namespace parts {
namespace {

/// Each thread reads a batch, formats it while it is in its cache, and emits it when the earlier ones are out.
class RowPrinter {
public:
    RowPrinter(RowSource& source, const PrintOptions& options, const std::function<void(std::string_view)>& emit)
        : source_(source), options_(options), emit_(emit), rows_wanted_(options.limit.value_or(UINT64_MAX)) {}

    void run() {
        parallel_for(thread_count(), [this](size_t) {
            while (print_batch()) {
            }
        });
        if (failure_)
            std::rethrow_exception(failure_);
    }

private:
    bool print_batch() {
        std::unique_lock reading(reading_);
        if (rows_wanted_ == 0 || has_failed_)
            return false;
        const uint64_t turn = started_++;
        if (!memory_budget().has_room())
            wait_for(turn);
        try {
            std::optional<Block> block = read_batch();
            reading.unlock();
            const Bytes text =
                block && block->rows != 0 ? format_rows(*block, options_.format, options_.context) : Bytes();
            block.reset();
            wait_for(turn);
            if (!has_failed_ && !text.empty())
                emit_(view(text));
        } catch (...) {
            wait_for(turn);
            if (!has_failed_.exchange(true))
                failure_ = std::current_exception();
        }
        ++finished_;
        finished_.notify_all();
        return true;
    }

    std::optional<Block> read_batch() {
        std::optional<Block> block = source_.next();
        if (block && block->rows > rows_wanted_)
            block = slice(*block, 0, rows_wanted_);
        rows_wanted_ = block ? rows_wanted_ - block->rows : 0;
        return block;
    }

    void wait_for(uint64_t turn) const {
        for (uint64_t finished = finished_; finished != turn; finished = finished_)
            finished_.wait(finished);
    }

    RowSource& source_;
    const PrintOptions& options_;
    const std::function<void(std::string_view)>& emit_;

    std::mutex reading_; ///< Guards the source and the next two.
    uint64_t rows_wanted_;
    uint64_t started_ = 0;
    std::atomic<uint64_t> finished_ = 0;
    std::atomic<bool> has_failed_ = false;
    std::exception_ptr failure_;
};

} // namespace

void print_rows(RowSource& source, const PrintOptions& options, const std::function<void(std::string_view)>& emit) {
    PlainSizedBatches plain_sized(source);
    RowPrinter(options.format == RowFormat::native ? source : plain_sized, options, emit).run();
}

} // namespace parts
