#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

struct ComparedColumn {
    std::string name;
    TypePtr type; ///< One that holds the values of both tables.
    bool is_key = false;
    /// Its values can differ although the same rows went in, as after sums of floats in another order.
    bool is_unstable = false;
};

/// Sums of hashes over a set of rows. They depend neither on the order of the rows nor on how they were split.
struct Digest {
    struct OfColumn {
        uint64_t values = 0;
        uint64_t keyed = 0; ///< Each value with its row's key, which shows values that have changed places.
    };

    uint64_t rows = 0;
    uint64_t whole_rows = 0;
    uint64_t stable_rows = 0; ///< Without the unstable columns.
    std::vector<OfColumn> columns;

    Digest() = default;
    explicit Digest(size_t column_count) : columns(column_count) {}

    /// The block has all of `compared`, by name. Those that are keys come first in `compared`.
    void add(const Block& block, std::span<const ComparedColumn> compared, const ExprContext& context);
    void add(const Digest& other);
};

/// The positions of the columns that account for a difference between as many rows.
std::vector<size_t> differing_columns(const Digest& a, const Digest& b, std::span<const ComparedColumn> compared);

} // namespace parts
