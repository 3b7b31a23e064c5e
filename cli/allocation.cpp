// Every allocation of the program counts against its memory budget. The array and nothrow forms are here too, since
// AddressSanitizer's own would not call these. ThreadSanitizer does not let its operators be replaced.

#include "formats/base/memory.h"

#include <array>

#ifndef __has_feature
#define __has_feature(name) 0
#endif

#if !defined(__SANITIZE_THREAD__) && !__has_feature(thread_sanitizer)

namespace {

/// The last few small blocks that a thread has freed, by size. They stay counted. Loading thousands of parts makes
/// millions of short strings, and counting each in and out costs as much as malloc does.
class SpareBlocks {
public:
    void* allocate(size_t bytes) {
        const size_t kind = kind_of(bytes);
        if (kind < kinds && counts_[kind] != 0)
            return blocks_[kind][--counts_[kind]];
        return parts::reallocate_counted(nullptr, kind < kinds ? 16 * kind + 8 : bytes);
    }

    void free(void* memory, size_t bytes) {
        if (const size_t kind = kind_of(bytes); kind < kinds && counts_[kind] != most_kept && memory != nullptr)
            blocks_[kind][counts_[kind]++] = memory;
        else
            parts::free_counted(memory);
    }

private:
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    static constexpr size_t kinds = 0; // The sanitizer must see each block's true size and life.
#else
    static constexpr size_t kinds = 32;
#endif
    static constexpr size_t most_kept = 32;

    /// malloc's own sizes are 8 more than a multiple of 16.
    static size_t kind_of(size_t bytes) { return bytes / 16 + (bytes % 16 > 8 ? 1 : 0); }

    std::array<std::array<void*, most_kept>, kinds> blocks_{};
    std::array<uint32_t, kinds> counts_{};
};

constinit thread_local SpareBlocks spare_blocks;

} // namespace

void* operator new(size_t bytes) {
    return spare_blocks.allocate(bytes);
}

void* operator new[](size_t bytes) {
    return parts::reallocate_counted(nullptr, bytes);
}

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
    return spare_blocks.allocate(bytes);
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

void operator delete(void* memory, size_t bytes) noexcept {
    spare_blocks.free(memory, bytes);
}

void operator delete[](void* memory, size_t /*bytes*/) noexcept {
    parts::free_counted(memory);
}

#endif
