#include "lib/rows/merge/merge_input.h"

#include <algorithm>

namespace parts {
namespace {

/// Rows this large on average may begin with some that are a thousand times larger, as aggregate states do.
constexpr double large_row_bytes = 256;
constexpr uint64_t first_large_rows = 2;

class PartInput final : public MergeInput {
public:
    PartInput(const Part& part, const TableDefinition& table, const MergeColumns& columns, const KeyColumns& key,
              bool may_copy)
        : part_(part), table_(table), columns_(columns), key_(key),
          is_copyable_(may_copy && !part.is_compact() && !part.pending && !has_row_mask(part)) {}

    std::optional<Chunk> next(BatchLimits limits) override {
        if (position_ == part_.rows)
            return std::nullopt;
        if (!merging_)
            open();
        limits.rows = std::min<uint64_t>(
            limits.rows, bursts_.rows_within(position_, static_cast<double>(limits.bytes), other_row_bytes_));
        if (plain_row_bytes_ >= large_row_bytes && columns_.gathering.empty())
            limits.rows = std::min<uint64_t>(limits.rows, first_large_rows + position_);
        Chunk chunk{key_.add_to(merging_->next(limits).value())};
        const uint64_t begin = std::exchange(position_, merging_->position());
        const auto rows = static_cast<double>(position_ - begin);
        const double burst = bursts_.bytes(begin, position_);
        chunk.other_bytes = rows * other_row_bytes_ + burst;
        chunk.plain_bytes = std::max(rows * plain_row_bytes_ + burst, static_cast<double>(byte_size(chunk.block)) / 2);
        if (position_ == part_.rows) {
            merging_->verify_end();
            merging_.reset();
        }
        return chunk;
    }

    [[nodiscard]] uint64_t total_rows() const override { return part_.rows; }

    [[nodiscard]] std::span<const uint64_t> copyable_granules() const override {
        return is_copyable_ ? std::span(part_.granule_starts) : std::span<const uint64_t>();
    }

    [[nodiscard]] Error unsorted() const override {
        return Error::damaged("the rows are not sorted by the table's ORDER BY key: the definition is wrong or the "
                              "part is damaged",
                              "give the table's own definition with --schema and its server's --timezone, or run "
                              "parts check on this part")
            .in(part_.directory);
    }

private:
    void open() {
        merging_.emplace(part_, &table_, columns_.merging);
        bursts_ = Bursts(part_, columns_.gathering);
        plain_row_bytes_ = row_bytes(part_);
        for (const ColumnFootprint& column : column_footprints(part_, columns_.kept))
            other_row_bytes_ += column.row_bytes;
        for (const ColumnFootprint& column : column_footprints(part_, columns_.gathering))
            other_row_bytes_ = std::max(other_row_bytes_, column.row_bytes);
    }

    const Part& part_;
    const TableDefinition& table_;
    const MergeColumns& columns_;
    const KeyColumns& key_;
    bool is_copyable_;
    std::optional<PartBatches> merging_;
    Bursts bursts_;
    double other_row_bytes_ = 0;
    double plain_row_bytes_ = 0;
    uint64_t position_ = 0;
};

class StreamInput final : public MergeInput {
public:
    StreamInput(std::unique_ptr<RowSource> rows, const KeyColumns* key) : rows_(std::move(rows)), key_(key) {}

    std::optional<Chunk> next(BatchLimits /*limits*/) override {
        std::optional<Block> block = rows_->next();
        if (!block)
            return std::nullopt;
        return Chunk{key_ != nullptr ? key_->add_to(std::move(*block)) : std::move(*block)};
    }

private:
    std::unique_ptr<RowSource> rows_;
    const KeyColumns* key_;
};

} // namespace

Error MergeInput::unsorted() const {
    return Error::refused("the rows are not in the order of the table's ORDER BY key");
}

std::unique_ptr<MergeInput> part_input(const Part& part, const TableDefinition& table, const MergeColumns& columns,
                                       const KeyColumns& key, bool may_copy) {
    return std::make_unique<PartInput>(part, table, columns, key, may_copy);
}

std::unique_ptr<MergeInput> stream_input(std::unique_ptr<RowSource> rows, const KeyColumns* key) {
    return std::make_unique<StreamInput>(std::move(rows), key);
}

} // namespace parts
