#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/merge/window.h"

namespace parts {

/// Reads the merging columns of all sources and cuts them into windows: consecutive key ranges, each of which can
/// then be ordered by itself. The cuts depend on the data alone.
class WindowCutter {
public:
    /// With `whole_groups`, rows with equal keys stay in one window.
    WindowCutter(const RowMerge& merge, std::vector<std::string> columns, size_t window_rows, bool whole_groups);
    ~WindowCutter();

    /// Null after the last window. There is at least one.
    std::unique_ptr<Window> next();

private:
    struct Source;
    [[nodiscard]] bool loads_later(size_t a, size_t b) const;
    void load_chunk(size_t source);
    [[nodiscard]] std::vector<size_t> complete_rows() const;
    void isolate_ending_source(std::vector<size_t>& counts) const;
    void align_lone_source(std::vector<size_t>& counts) const;
    std::unique_ptr<Window> take_window(const std::vector<size_t>& counts);

    const RowMerge& merge_;
    std::vector<std::string> names_;
    /// For each element of the key, its place among a source's buffers. Computed elements follow the columns.
    std::vector<size_t> key_places_;
    size_t window_rows_;
    size_t chunk_rows_;
    bool whole_groups_;
    bool finished_ = false;
    std::vector<std::unique_ptr<Source>> sources_;
    std::vector<size_t> unfinished_; ///< A heap with the source whose loaded keys end first on top.
};

/// For a source whose rows are out of key order.
Error unsorted_source(const Part& source);

} // namespace parts
