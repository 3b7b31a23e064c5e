#pragma once

#include "lib/index/filter.h"
#include "lib/index/key_range.h"

namespace parts {

/// A column of a key, under the functions that the query applies to it.
struct KeyOperand {
    size_t column = 0;
    std::vector<ExprPtr> functions; ///< Innermost first. Each has one argument that is not constant.
};

/// What one leaf of a filter says about a key.
struct KeyAtom {
    enum class Kind : uint8_t { unknown, never, range, set };

    Kind kind = Kind::unknown;
    bool negated = false;
    /// It holds wherever the leaf does, but also elsewhere, so it can always be false.
    bool relaxed = false;
    /// One for a range. For a set, one for each element of a member, in key order.
    std::vector<KeyOperand> operands;
    KeyRange range;
    std::vector<std::vector<KeyValue>> members; ///< Ascending and distinct.
    size_t listed = 0; ///< How many members there were before elements outside the key were dropped.
    /// The constant was passed through a key's function that is not monotonic, such as a hash.
    bool maps_constant = false;
};

/// What a condition is evaluated on.
enum class KeyUse : uint8_t {
    ranges,
    points,  ///< Single values, as in partition.dat, over which any function counts as monotonic.
    min_max, ///< Ranges between the least and the greatest value of a part or a granule.
};

KeyAtom make_key_atom(const Filter::Leaf& leaf, std::span<const ExprPtr> key, KeyUse use, const ExprContext& context);

/// Orders two members of a set.
bool member_less(const std::vector<KeyValue>& a, const std::vector<KeyValue>& b);

/// A constant as a value that compares with those of `type`; nothing if the type cannot hold it unchanged.
std::optional<KeyValue> comparable_constant(const ExprPtr& constant, const TypePtr& type, const ExprContext& context);

} // namespace parts
