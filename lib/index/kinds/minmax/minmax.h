#pragma once

#include "lib/index/kinds/granular.h"

namespace parts {

/// Which leaves of a filter can hold between the least and the greatest values of an index's expressions.
class BoundsTest {
public:
    BoundsTest(const Filter& filter, const SkipIndexDefinition& index)
        : leaves_(filter.leaves().size()), key_(filter, index.key.expressions, KeyUse::min_max) {}

    [[nodiscard]] bool is_useful() const;
    [[nodiscard]] bool knows_leaf(size_t leaf) const { return key_.knows_leaf(leaf); }
    /// Each column has two rows.
    void judge_leaves(std::vector<Column> bounds, std::vector<bool>& leaves) const;

private:
    size_t leaves_;
    KeyCondition key_;
};

/// Of a stored index over one expression: two rows for each of its granules, the least value and the greatest.
Column read_minmax_granules(const Part& part, const SkipIndexDefinition& index);

} // namespace parts
