#pragma once

#include "lib/index/key_atom.h"

namespace parts {

/// A filter as it bears on one key. It knows exactly as much as ClickHouse's KeyCondition, and so prunes no better.
/// Threads may share it.
class KeyCondition {
public:
    /// `filter` outlives the condition.
    KeyCondition(const Filter& filter, std::vector<ExprPtr> key, KeyUse use = KeyUse::ranges);

    [[nodiscard]] const std::vector<ExprPtr>& key() const { return key_; }
    /// Whether it selects everything, whatever the index holds.
    [[nodiscard]] bool is_useless() const;
    [[nodiscard]] bool knows_leaf(size_t leaf) const { return atoms_[leaf].kind != KeyAtom::Kind::unknown; }
    /// Whether it knows the leaf as a range or a set, and not merely as false.
    [[nodiscard]] bool bounds_key(size_t leaf) const { return !atoms_[leaf].operands.empty(); }
    /// Whether rows for which it cannot be false are sure to pass the filter.
    [[nodiscard]] bool is_exact() const;
    /// Whether the query applies a function to some key column.
    [[nodiscard]] bool applies_functions() const;
    /// See `KeyAtom::maps_constant`.
    [[nodiscard]] bool maps_constants() const;
    /// Whether the keys that satisfy it lie side by side, so that a binary search finds them.
    [[nodiscard]] bool selects_one_run() const;

    /// The index holds only the first `loaded` columns of the key.
    [[nodiscard]] BoolMask judge(const KeyBox& box, size_t loaded = SIZE_MAX) const;
    [[nodiscard]] BoolMask judge_leaf(size_t leaf, const KeyBox& box, size_t loaded = SIZE_MAX) const;

private:
    /// Nothing if a function is not monotonic on the way.
    [[nodiscard]] std::optional<KeyRange> range_of(const KeyOperand& operand, const KeyBox& box) const;
    [[nodiscard]] std::optional<KeyRange> mapped_range(const KeyOperand& operand, KeyRange range) const;
    void add_curve_atoms();
    void note_unmodelled_columns() const;
    [[nodiscard]] bool meets_curve(const KeyBox& box, size_t loaded) const;
    [[nodiscard]] BoolMask judge_set(const KeyAtom& atom, const KeyBox& box, size_t loaded) const;

    const Filter& filter_;
    std::vector<ExprPtr> key_;
    KeyUse use_;
    std::vector<KeyAtom> atoms_; ///< One for each leaf.
    /// A Z-order column of the key, whose two arguments some atoms treat as columns after the key's last.
    std::optional<size_t> curve_;
};

/// How many columns, from the first, the filter restricts. A later one helps only as far as these repeat.
size_t count_leading_columns(const Filter& filter, const std::vector<ExprPtr>& key);

/// The box between the two rows of each column, as min-max files and indexes store it.
KeyBox box_between_rows(std::vector<Column> least_and_greatest);

} // namespace parts
