#include "lib/export/print_rows.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "lib/scan/plain_sized.h"

#include <atomic>
#include <mutex>
#include <utility>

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
                block && block->rows != 0 ? format_rows(*block, options_.format.rows, options_.context) : Bytes();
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

/// Emits the header before the first row. Without a definition, only the first part says what the columns are.
class HeadedRows final : public RowSource {
public:
    HeadedRows(TableScan& scan, const OutputFormat& format, const std::function<void(std::string_view)>& emit)
        : scan_(scan), format_(format) {
        if (format.header == Header::none)
            return;
        if (!scan.knows_columns())
            first_ = scan.next();
        if (scan.knows_columns())
            header_ = format_header(scan.columns(), format);
        types_ = types_now();
        emit(header_);
    }

    std::optional<Block> next() override {
        std::optional<Block> block = first_ ? std::exchange(first_, std::nullopt) : scan_.next();
        if (!header_.empty() && types_ != types_now()) {
            if (format_header(scan_.columns(), format_) != header_)
                throw Error::refused("a part has other types than the header states",
                                     "give the table's definition with --schema");
            types_ = types_now();
        }
        return block;
    }

private:
    [[nodiscard]] std::vector<TypePtr> types_now() const {
        std::vector<TypePtr> types;
        for (size_t i = 0; scan_.knows_columns() && i < scan_.columns().size(); ++i)
            types.push_back(scan_.columns()[i].type);
        return types;
    }

    TableScan& scan_;
    const OutputFormat& format_;
    std::optional<Block> first_;
    std::string header_;
    std::vector<TypePtr> types_;
};

} // namespace

void print_rows(TableScan& scan, const PrintOptions& options, const std::function<void(std::string_view)>& emit) {
    HeadedRows rows(scan, options.format, emit);
    PlainSizedBatches plain_sized(rows);
    RowSource& source = options.format.rows == RowFormat::native ? static_cast<RowSource&>(rows) : plain_sized;
    RowPrinter(source, options, emit).run();
}

} // namespace parts
