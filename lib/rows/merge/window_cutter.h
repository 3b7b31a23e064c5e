#pragma once

#include "lib/rows/merge/input_buffer.h"

namespace parts {

/// What a cut may do to rows with equal keys.
enum class EqualKeys : uint8_t {
    may_split,
    stay_together,
    come_in_pieces, ///< They stay together, unless they are too many: see GroupPiece.
};

/// Cuts sorted sources into windows: consecutive key ranges, each of which can then be ordered by itself.
/// The cuts depend on the data alone.
class WindowCutter {
public:
    /// Windows this small stay in a core's cache from reading to compressing.
    static constexpr BatchLimits usual_window{.rows = 24576, .bytes = 3 << 19};

    /// The order of `inputs` breaks ties.
    WindowCutter(MergeInputs inputs, SortKey key, EqualKeys equal_keys, BatchLimits window = usual_window);

    /// Null after the last window. There is none if no source has a row.
    std::unique_ptr<Window> next();
    /// Joins a window's input into `merging` and sorts it. Throws if a source is out of order.
    /// Several threads may call this at once, and beside `next`.
    KeyOrder order(Window& window, bool find_groups) const;

private:
    /// For each source, a number of its buffered rows.
    using Counts = std::vector<size_t>;

    void start();
    void rebuild_heap();
    BatchLimits load_first();
    [[nodiscard]] bool loads_later(size_t a, size_t b) const;
    [[nodiscard]] BatchLimits size_of(const Counts& counts) const;
    [[nodiscard]] bool fills(BatchLimits size, double windows = 1) const;
    [[nodiscard]] Counts rows_before(size_t source, RowKey bound) const;
    [[nodiscard]] Counts complete_rows() const;
    [[nodiscard]] bool meets_large_group(const Counts& complete) const;
    void open_group();
    std::unique_ptr<Window> next_piece();
    [[nodiscard]] bool may_cut_before(size_t source, size_t row) const;
    void complete_lone_granule(Counts& counts);
    [[nodiscard]] std::optional<CopiedGranules> leading_granules(size_t leader, const Counts& counts) const;
    void cut_before_lone_granules(size_t leader, Counts& counts) const;
    std::optional<CopiedGranules> cut_for_copying(Counts& counts);
    std::unique_ptr<Window> take_window(const Counts& counts);

    SortKey key_;
    EqualKeys equal_keys_;
    BatchLimits window_;
    std::deque<InputBuffer> sources_;
    std::vector<size_t> unfinished_; ///< A heap with the source whose loaded keys end first on top.
    std::optional<Block> no_rows_;   ///< The sources' columns, once one has had a row.
    bool started_ = false;
    bool finished_ = false;
    std::optional<size_t> copying_; ///< The source from which the last window could be copied.
    std::optional<Block> group_;    ///< A row of the group that is being handed out in pieces,
    size_t group_source_ = 0;       ///< and the first source that may have more of it.
};

} // namespace parts
