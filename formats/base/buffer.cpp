#include "formats/base/buffer.h"

#include <new>

namespace parts {

void* reallocate_padded(void* memory, size_t items, size_t item_size) {
    if (items > (SIZE_MAX / 2) / item_size)
        throw std::bad_alloc();
    void* grown = std::realloc(memory, items * item_size + buffer_padding);
    if (grown == nullptr)
        throw std::bad_alloc();
    return grown;
}

} // namespace parts
