#include "formats/column/distinct_keys.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace parts {

uint32_t DistinctKeys::insert(std::string_view key) {
    const auto hash = static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    for (; slots_[at].number_plus_one != 0; at = (at + 1) & mask)
        if (slots_[at].hash == hash && (*this)[slots_[at].number_plus_one - 1] == key)
            return slots_[at].number_plus_one - 1;
    put_bytes(bytes_, key);
    ends_.push_back(bytes_.size());
    const auto count = static_cast<uint32_t>(size());
    slots_[at] = {hash, count};
    if (size_t{count} * 2 > slots_.size())
        grow();
    return count - 1;
}

void DistinctKeys::grow() {
    std::vector<Slot> grown(slots_.size() * 2);
    const size_t mask = grown.size() - 1;
    for (const Slot slot : slots_) {
        if (slot.number_plus_one == 0)
            continue;
        size_t at = slot.hash & mask;
        while (grown[at].number_plus_one != 0)
            at = (at + 1) & mask;
        grown[at] = slot;
    }
    slots_.swap(grown);
}

uint64_t DistinctKeys::memory_bytes() const {
    return bytes_.size() + ends_.size() * sizeof(uint64_t) + slots_.size() * sizeof(Slot);
}

void DistinctKeys::clear() {
    bytes_.clear();
    ends_.clear();
    ends_.push_back(0);
    slots_.assign(64, Slot{});
}

} // namespace parts
