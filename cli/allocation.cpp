// Every allocation of the program counts against its memory budget. A sanitizer brings its own operators.

#include "formats/base/memory.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !__has_feature(address_sanitizer) &&            \
    !__has_feature(thread_sanitizer)

void* operator new(size_t bytes) {
    return parts::reallocate_counted(nullptr, bytes);
}

void operator delete(void* memory) noexcept {
    parts::free_counted(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept {
    parts::free_counted(memory);
}

#endif
