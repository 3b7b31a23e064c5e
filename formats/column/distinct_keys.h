#pragma once

#include "formats/column/column.h"

namespace parts {

/// Numbers distinct byte strings in order of first appearance.
class DistinctKeys {
public:
    DistinctKeys() { clear(); }

    uint32_t insert(std::string_view key);
    [[nodiscard]] size_t size() const { return ends_.size() - 1; }
    [[nodiscard]] std::string_view operator[](size_t number) const {
        return {bytes_.data() + ends_[number], ends_[number + 1] - ends_[number]};
    }
    [[nodiscard]] uint64_t memory_bytes() const;
    void clear();

private:
    struct Slot {
        uint32_t hash = 0;
        uint32_t number_plus_one = 0;
    };
    void grow();

    Bytes bytes_;
    Buffer<uint64_t> ends_;
    std::vector<Slot> slots_;
};

} // namespace parts
