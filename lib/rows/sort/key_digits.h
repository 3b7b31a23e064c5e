#pragma once

#include "lib/rows/sort/key_order.h"

namespace parts {

/// A key as a sequence of 64-bit digits that compare as the key does.
class KeyDigits {
public:
    /// The columns outlive this object.
    explicit KeyDigits(const Key& key);

    /// Names one digit: a leaf of the key's types, and a word within its values. In a string it is a byte,
    /// and the digit starts where the rows first differ from there on.
    struct Place {
        size_t leaf = 0;
        size_t word = 0;
    };

    struct Digits {
        uint64_t least = UINT64_MAX;
        uint64_t greatest = 0;
        Place next; ///< The first digit that can tell apart rows which agree in this one.
    };

    [[nodiscard]] bool is_end(Place place) const { return place.leaf == leaves_.size(); }
    /// Arrays have no digits: rows that agree up to one must be compared.
    [[nodiscard]] bool has_digits(Place place) const {
        return leaves_[place.leaf].values->type->layout != Layout::array;
    }
    /// Writes one digit of each of these rows, which ascend and are at least one.
    Digits read(Place place, std::span<const uint32_t> rows, uint64_t* out) const;
    /// `entries` are places in `rows`. Drops some of those whose row equals the one before from `place` on, and no
    /// others.
    void drop_equal(Place place, const uint32_t* rows, Buffer<uint32_t>& entries) const;

private:
    struct Leaf {
        const Column* values = nullptr;
        bool descending = false;
        const char* nulls = nullptr; ///< Rows whose value must not count.
        Buffer<uint32_t> ranks;      ///< Of a dictionary's keys.
    };
    void add_leaves(const Column& column, bool descending, const char* nulls);

    std::vector<Leaf> leaves_;
};

} // namespace parts
