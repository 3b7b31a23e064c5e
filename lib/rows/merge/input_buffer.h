#pragma once

#include "formats/base/workers.h"
#include "lib/rows/merge/merge_input.h"
#include "lib/rows/merge/window.h"

#include <deque>

namespace parts {

/// The key of one row. It is valid while its chunk is buffered.
struct RowKey {
    const Key* key = nullptr;
    size_t row = 0;

    [[nodiscard]] int compare(RowKey other) const { return compare_keys(*key, row, *other.key, other.row); }
};

/// The rows of one source that have been read and not yet put in a window. Proves the order across every cut.
class InputBuffer {
public:
    /// `key` outlives the buffer.
    InputBuffer(std::unique_ptr<MergeInput> input, const SortKey& key, BatchLimits chunk)
        : input_(std::move(input)), key_(key), chunk_(chunk) {}

    [[nodiscard]] const MergeInput& input() const { return *input_; }
    /// The place in the source of the first buffered row.
    [[nodiscard]] uint64_t begin() const { return begin_; }
    [[nodiscard]] size_t rows() const { return rows_; }
    [[nodiscard]] bool has_ended() const { return has_ended_; }

    /// Reads one more chunk and returns its size, or finds the end.
    BatchLimits load();

    [[nodiscard]] RowKey key_at(size_t row) const;
    /// Of the last row read, buffered or not.
    [[nodiscard]] RowKey last_key() const { return {&last_->key, last_->block.rows - 1}; }
    /// How many rows come before `bound`.
    [[nodiscard]] size_t count_before(RowKey bound, bool with_equal) const;
    /// The memory that the first `rows` rows will take in a window.
    [[nodiscard]] double weight(size_t rows) const;

    /// Moves the first `rows` rows to the end of the window's input.
    void hand_over(size_t rows, Window& window);

private:
    struct Chunk {
        Block block;
        Key key;
        double row_weight = 0;
        double row_plain_bytes = 0;
    };

    void read_next();

    std::unique_ptr<MergeInput> input_;
    const SortKey& key_;
    BatchLimits chunk_;
    std::deque<std::shared_ptr<const Chunk>> chunks_;
    std::shared_ptr<const Chunk> last_;
    size_t skipped_ = 0; ///< The rows of the first chunk that are gone.
    uint64_t begin_ = 0;
    size_t rows_ = 0;
    bool has_ended_ = false;
    std::optional<MergeInput::Chunk> next_;
    std::optional<SideTask> reading_; ///< An idle thread fills `next_` before it is asked for.
};

} // namespace parts
