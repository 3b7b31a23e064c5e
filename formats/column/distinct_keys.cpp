#include "formats/column/distinct_keys.h"

#include "formats/base/byte_compare.h"

#include <algorithm>
#include <bit>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace parts {
namespace {

uint32_t hash_of_key(std::string_view key) {
    return static_cast<uint32_t>(XXH3_64bits(key.data(), key.size()));
}

} // namespace

template <class Equal>
PARTS_INLINE size_t DistinctKeys::slot_of(std::string_view key, uint32_t hash, Equal equal) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].number_plus_one != 0 &&
           (slots_[at].hash != hash || !equal((*this)[slots_[at].number_plus_one - 1], key)))
        at = (at + 1) & mask;
    return at;
}

std::optional<uint32_t> DistinctKeys::find(std::string_view key) const {
    const Slot slot = slots_[slot_of(key, hash_of_key(key), std::equal_to())];
    return slot.number_plus_one == 0 ? std::nullopt : std::optional(slot.number_plus_one - 1);
}

template <class Equal>
PARTS_INLINE uint32_t DistinctKeys::insert(std::string_view key, uint32_t hash, Equal equal) {
    const size_t at = slot_of(key, hash, equal);
    if (slots_[at].number_plus_one != 0)
        return slots_[at].number_plus_one - 1;
    keys_.push_bytes(key);
    const auto count = static_cast<uint32_t>(size());
    slots_[at] = {hash, count};
    if (size_t{count} * 2 > slots_.size())
        grow();
    return count - 1;
}

uint32_t DistinctKeys::insert(std::string_view key) {
    return insert(key, hash_of_key(key), std::equal_to());
}

void DistinctKeys::insert_rows(const Column& keys, std::span<const uint32_t> rows, uint32_t* numbers) {
    // An insert branches on what it loads, so the keys and the slots of a batch are fetched before, side by side.
    constexpr size_t batch = 64;
    constexpr size_t near_slots = 4096;
    with_instructions(best_instructions(), [&](auto set) {
        const auto equal = [set](std::string_view a, std::string_view b) {
            return a.size() == b.size() && equal_bytes(set, a.data(), b.data(), a.size()) == a.size();
        };
        for (size_t begin = 0; begin < rows.size(); begin += batch) {
            const size_t end = std::min(begin + batch, rows.size());
            for (size_t i = begin; i < end; ++i) {
                numbers[i] = hash_of_key(keys.bytes_at(rows[i]));
                __builtin_prefetch(&slots_[numbers[i] & (slots_.size() - 1)]);
            }
            for (size_t i = begin; i < end; ++i)
                if (const Slot slot = slots_[numbers[i] & (slots_.size() - 1)]; slots_.size() > near_slots)
                    __builtin_prefetch(keys_.data.data() + keys_.offsets[std::max(slot.number_plus_one, 1U) - 1]);
            for (size_t i = begin; i < end; ++i)
                numbers[i] = insert(keys.bytes_at(rows[i]), numbers[i], equal);
        }
    });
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
