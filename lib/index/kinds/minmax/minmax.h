#pragma once

#include "lib/index/kinds/granular.h"

namespace parts {

/// Which leaves of a filter can hold between the least and the greatest values of an index's expressions.
class BoundsTest {
public:
    BoundsTest(const Filter& filter, const SkipIndexDefinition& index)
        : leaves_(filter.leaves().size()), key_(filter, index.key.expressions, KeyUse::min_max) {}

    [[nodiscard]] bool is_useful() const;
    /// Each column has two rows.
    void judge_leaves(std::vector<Column> bounds, std::vector<bool>& leaves) const;

private:
    size_t leaves_;
    KeyCondition key_;
};

} // namespace parts
