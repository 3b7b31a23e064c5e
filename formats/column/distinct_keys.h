#pragma once

#include "formats/column/column.h"

namespace parts {

/// Numbers distinct byte strings in order of first appearance.
class DistinctKeys {
public:
    DistinctKeys() { clear(); }

    uint32_t insert(std::string_view key);
    /// Inserts these rows of a fixed or a bytes layout, and writes the number of each.
    void insert_rows(const Column& keys, std::span<const uint32_t> rows, uint32_t* numbers);
    [[nodiscard]] std::optional<uint32_t> find(std::string_view key) const;
    /// All keys, as a column of String.
    [[nodiscard]] const Column& column() const { return keys_; }
    [[nodiscard]] size_t size() const { return keys_.offsets.size() - 1; }
    [[nodiscard]] std::string_view operator[](size_t number) const {
        return {keys_.data.data() + keys_.offsets[number], keys_.offsets[number + 1] - keys_.offsets[number]};
    }
    [[nodiscard]] uint64_t memory_bytes() const;
    void clear();

private:
    struct Slot {
        uint32_t hash = 0;
        uint32_t number_plus_one = 0;
    };
    /// The slot that holds the key, or the free one where it belongs.
    template <class Equal>
    [[nodiscard]] size_t slot_of(std::string_view key, uint32_t hash, Equal equal) const;
    template <class Equal>
    uint32_t insert(std::string_view key, uint32_t hash, Equal equal);
    void grow();

    Column keys_{simple_type(TypeId::String)};
    std::vector<Slot> slots_;
};

} // namespace parts
