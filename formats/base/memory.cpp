#include "formats/base/memory.h"

#include "formats/base/context.h"
#include "formats/base/machine.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>

namespace parts {
namespace {

constexpr uint64_t default_working_bytes = 40 << 20;
constexpr uint64_t least_working_bytes = 4 << 20;
/// The program's code, the tables' metadata and the codecs' own state.
constexpr uint64_t fixed_bytes = 12 << 20;
/// A window, its columns on their way to disk, and the heap that a thread keeps for itself.
constexpr uint64_t bytes_per_thread = 10 << 20;
/// For what is not counted: code that has yet to run, stacks, and each thread's last few allocations.
constexpr uint64_t uncounted_bytes = 3 << 20;
/// A thread tells the budget of its allocations in steps of this size.
constexpr int64_t counting_step = 128 << 10;
constexpr size_t large_block_bytes = 1 << 20;

/// Buffers grow in steps and the heap has gaps, so part of the limit stays unplanned.
uint64_t working_part(uint64_t limit) {
    return std::max(least_working_bytes, (limit - std::min(limit, fixed_bytes)) / 10 * 7);
}

thread_local int64_t untold_bytes = 0;
thread_local int64_t unchecked_bytes = 0;

void count_change(int64_t bytes) {
    untold_bytes += bytes;
    if (std::abs(untold_bytes) >= counting_step)
        if (Context* context = Context::installed())
            context->memory.count(std::exchange(untold_bytes, 0));
}

void check_growth(int64_t bytes) {
    unchecked_bytes += std::max<int64_t>(bytes, 0);
    if (unchecked_bytes < counting_step)
        return;
    unchecked_bytes = 0;
    // Cleaning up after one failure must not meet a second.
    if (const Context* context = Context::installed(); context != nullptr && std::uncaught_exceptions() == 0)
        context->memory.require_room(bytes);
}

void* grow(void* memory, size_t before, size_t bytes) {
    check_growth(static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX / 2) - before));
    void* moved = memory == nullptr ? std::malloc(bytes) : std::realloc(memory, bytes);
    if (moved == nullptr)
        throw std::bad_alloc();
    count_change(static_cast<int64_t>(malloc_usable_size(moved) - before));
    return moved;
}

/// Pages count as resident only once they are written, so the next check would not see a large block otherwise.
void* grow_and_touch(void* memory, size_t before, size_t bytes) {
    constexpr size_t page_bytes = 4096;
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    auto* moved = static_cast<char*>(grow(memory, before, bytes));
    for (size_t at = before; at < bytes; at += page_bytes)
        moved[at] = 0;
    return moved;
}

} // namespace

MemoryBudget::MemoryBudget(std::optional<uint64_t> asked, std::optional<uint64_t> available)
    : limit_(asked ? asked : available), working_bytes_(asked ? working_part(*asked) : default_working_bytes) {
    if (available) {
        limit_ = std::min(*limit_, *available);
        working_bytes_ = std::min(working_bytes_, working_part(*available));
    }
    shared_bytes_ = static_cast<int64_t>(working_bytes_);
    if (limit_)
        resident_at_start_ = resident_bytes();
}

uint64_t MemoryBudget::most_bytes() const {
    return limit_ ? working_part(*limit_) : UINT64_MAX;
}

size_t MemoryBudget::provide_for_threads(size_t threads) {
    const uint64_t most = most_bytes();
    threads = std::clamp<uint64_t>(most / bytes_per_thread, 1, threads);
    // Each thread may start one more batch just as the room runs out, so it runs out at two thirds.
    shared_bytes_ = static_cast<int64_t>(std::min(most, std::max(working_bytes_, threads * bytes_per_thread)) / 3 * 2);
    return threads;
}

bool MemoryBudget::claim(uint64_t bytes, bool must_run) {
    const int64_t claimed = claimed_ += static_cast<int64_t>(bytes);
    if (claimed <= shared_bytes_ / 2 * 3 || must_run)
        return true;
    give_back(bytes);
    return false;
}

bool MemoryBudget::is_half_full(uint64_t coming) const {
    return limit_ && coming + std::max<int64_t>(allocated_.load(std::memory_order_relaxed), 0) > *limit_ / 2;
}

void MemoryBudget::require_room(uint64_t coming) const {
    if (!limit_)
        return;
    const auto fits = [&](uint64_t held) { return held + coming + uncounted_bytes <= *limit_; };
    const uint64_t counted = resident_at_start_ + std::max<int64_t>(allocated_.load(std::memory_order_relaxed), 0);
    if (!fits(counted))
        throw MemoryExhausted(*limit_);
    // Asking the kernel takes microseconds. Far below the limit, no heap has gaps enough to need it.
    if (fits(8 * counted + 4 * default_working_bytes) || fits(resident_bytes()))
        return;
    malloc_trim(0);
    if (!fits(resident_bytes()))
        throw MemoryExhausted(*limit_);
}

MemoryBudget& memory_budget() {
    return Context::current().memory;
}

void* reallocate_counted(void* memory, size_t bytes) {
    const size_t before = memory == nullptr ? 0 : malloc_usable_size(memory);
    if (bytes >= large_block_bytes)
        if (const Context* context = Context::installed(); context != nullptr && context->memory.is_half_full(bytes))
            return grow_and_touch(memory, before, bytes);
    return grow(memory, before, bytes);
}

void free_counted(void* memory) noexcept {
    if (memory == nullptr)
        return;
    count_change(-static_cast<int64_t>(malloc_usable_size(memory)));
    std::free(memory);
}

} // namespace parts
