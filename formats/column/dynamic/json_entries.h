#pragma once

#include "formats/column/dynamic/split_column.h"

namespace parts {

/// Values of JSON paths in any order, on their way into a batch of rows.
class JsonEntries {
public:
    /// Starts a batch for a split column. Without one, all paths go to the shared data.
    void start(const TypePtr& target);
    /// The number that a path has in this batch.
    uint32_t number(std::string_view path);
    /// Each call goes with one Dynamic value that is appended to `values`, in the same order.
    void add(size_t row, uint32_t path) { entries_.push_back({static_cast<uint32_t>(row), path}); }
    Column& values() { return values_; }

    /// Appends the values of the target's own paths to their columns, whose row `start` is the batch's first.
    void append_own(size_t start, Column& target) const;
    /// Appends `rows` rows to a column of `shared_data_type`.
    void append_shared(size_t rows, Column& shared);

private:
    struct Entry {
        uint32_t row;
        uint32_t path;
    };

    void rank_paths();

    Buffer<Entry> entries_;
    Column values_{simple_type(TypeId::String)};
    // Paths recur, so what is known of them outlasts a batch.
    TypePtr target_;
    DistinctKeys paths_;
    Buffer<uint32_t> places_;
    Buffer<uint32_t> ranks_; ///< In ascending order of the paths.
};

} // namespace parts
