#pragma once

#include "formats/base/byte_reader.h"

namespace parts {

/// Sorts items of 1, 2, 4, 8, 16 or 32 bytes, as unsigned numbers.
void sort_items(Bytes& items, size_t width);

/// A set of items of one such width. It appends, and drops repeats only when it has doubled or is asked for its
/// items. So it needs no table, and a stored set that meets no other passes through untouched.
class ItemSet {
public:
    /// These two return whether it is time to `settle`.
    bool add(const char* item, size_t width) {
        items_.append(item, width);
        return is_due(width);
    }
    /// Adds a stored set: a varint count, and items that are known to differ.
    bool add_stored(ByteReader& in, size_t width);

    /// Drops the repeats, and returns the items.
    std::string_view settle(size_t width);
    std::string_view sorted(size_t width);
    /// Drops the 32-bit items that have any of these bits.
    void drop_with_bits(uint32_t mask);
    void clear() {
        items_.clear();
        distinct_bytes_ = 0;
    }
    [[nodiscard]] size_t heap_bytes() const { return items_.size(); }

private:
    [[nodiscard]] bool is_due(size_t width) const { return items_.size() > 2 * distinct_bytes_ + 256 * width; }

    Bytes items_;
    size_t distinct_bytes_ = 0;
};

/// A varint count, then the items.
void write_counted(std::string_view items, size_t width, Bytes& out);

} // namespace parts
