// Every allocation of the program counts against its memory budget. The array and nothrow forms are here too, since
// AddressSanitizer's own would not call these. ThreadSanitizer does not let its operators be replaced.

#include "formats/base/memory.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if !defined(__SANITIZE_THREAD__) && !__has_feature(thread_sanitizer)

void* operator new(size_t bytes) {
    return parts::reallocate_counted(nullptr, bytes);
}

void* operator new[](size_t bytes) {
    return parts::reallocate_counted(nullptr, bytes);
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
    return parts::reallocate_counted(nullptr, bytes);
} catch (const std::bad_alloc&) {
    return nullptr;
}

void* operator new[](size_t bytes, const std::nothrow_t& tag) noexcept {
    return operator new(bytes, tag);
}

void operator delete(void* memory) noexcept {
    parts::free_counted(memory);
}

void operator delete[](void* memory) noexcept {
    parts::free_counted(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept {
    parts::free_counted(memory);
}

void operator delete[](void* memory, size_t /*bytes*/) noexcept {
    parts::free_counted(memory);
}

#endif
