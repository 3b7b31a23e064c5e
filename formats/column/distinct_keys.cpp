#include "formats/column/distinct_keys.h"

#include <algorithm>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace parts {

inline size_t DistinctKeys::slot_of(std::string_view key, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].number_plus_one != 0 &&
           (slots_[at].hash != hash || (*this)[slots_[at].number_plus_one - 1] != key))
        at = (at + 1) & mask;
    return at;
}

std::optional<uint32_t> DistinctKeys::find(std::string_view key) const {
    const Slot slot = slots_[slot_of(key, static_cast<uint32_t>(XXH3_64bits(key.data(), key.size())))];
    return slot.number_plus_one == 0 ? std::nullopt : std::optional(slot.number_plus_one - 1);
}

uint32_t DistinctKeys::insert(std::string_view key) {
    const auto hash = static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
    const size_t at = slot_of(key, hash);
    if (slots_[at].number_plus_one != 0)
        return slots_[at].number_plus_one - 1;
    keys_.push_bytes(key);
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
    return memory_size(keys_) + slots_.size() * sizeof(Slot);
}

void DistinctKeys::clear() {
    constexpr size_t most_kept_slots = 1 << 15;
    // The next keys will likely be as many.
    slots_.assign(std::clamp<size_t>(std::bit_ceil(2 * size()), 64, most_kept_slots), Slot{});
    keys_.clear();
}

} // namespace parts
