#include "formats/base/buffer.h"

#include "formats/base/memory.h"

#include <algorithm>

namespace parts {

void* reallocate_padded(void* memory, size_t kept, size_t items, size_t item_size, size_t& capacity) {
    // The kernel moves a buffer this large without copying it, so it may grow in small steps.
    constexpr size_t remapped_bytes = 4 << 20;
    // Below this, the call costs more than the room that doubling wastes.
    constexpr size_t small_bytes = 1 << 10;
    const size_t bytes = capacity * item_size;
    items = std::max(items, capacity + capacity / (bytes < small_bytes ? 1 : bytes < remapped_bytes ? 2 : 8));
    if (items > (SIZE_MAX / 2) / item_size)
        throw std::bad_alloc();
    // realloc would copy all of the old memory, used or not.
    const bool is_replaced = kept == 0 && bytes < remapped_bytes;
    void* grown = reallocate_counted(is_replaced ? nullptr : memory, items * item_size + buffer_padding);
    if (is_replaced)
        free_counted(memory);
    capacity = items;
    return grown;
}

void free_padded(void* memory) noexcept {
    free_counted(memory);
}

} // namespace parts
