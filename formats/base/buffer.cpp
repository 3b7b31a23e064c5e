#include "formats/base/buffer.h"

#include "formats/base/memory.h"

#include <algorithm>

namespace parts {

void* reallocate_padded(void* memory, size_t items, size_t item_size, size_t& capacity) {
    // The kernel moves a buffer this large without copying it, so it may grow in small steps.
    constexpr size_t remapped_bytes = 4 << 20;
    items = std::max(items, capacity + capacity / (capacity * item_size < remapped_bytes ? 2 : 8));
    if (items > (SIZE_MAX / 2) / item_size)
        throw std::bad_alloc();
    void* grown = reallocate_counted(memory, items * item_size + buffer_padding);
    capacity = items;
    return grown;
}

void free_padded(void* memory) noexcept {
    free_counted(memory);
}

} // namespace parts
