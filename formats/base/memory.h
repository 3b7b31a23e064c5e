#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>

namespace parts {

/// Thrown by the allocation that would have taken the process past its limit.
struct MemoryExhausted : std::bad_alloc {
    explicit MemoryExhausted(uint64_t bytes) : limit(bytes) {}
    uint64_t limit;
};

/// The memory of one run. Allocations count by their real size, and a job claims beforehand what it expects to need.
/// Threads may share it.
class MemoryBudget {
public:
    /// `asked` is the user's limit and `available` the machine's. Only the first raises `working_bytes`.
    MemoryBudget(std::optional<uint64_t> asked, std::optional<uint64_t> available);

    /// What the batches, readers and sorters of a job may plan on together. It depends on the limit alone, so that
    /// the bytes written do not depend on the threads.
    [[nodiscard]] uint64_t working_bytes() const { return working_bytes_; }
    /// The same for a job that is much faster with more: all that the limit allows.
    [[nodiscard]] uint64_t most_bytes() const;
    /// Lowers `threads` to what the limit can feed, and otherwise gives each of them room.
    size_t provide_for_threads(size_t threads);

    /// Whether work that could also wait, such as reading ahead, may take more memory now.
    [[nodiscard]] bool has_room() const { return allocated_.load(std::memory_order_relaxed) < shared_bytes_; }
    /// Whether the limit is so near that work should go on a batch at a time.
    [[nodiscard]] bool is_strained() const {
        return static_cast<uint64_t>(std::max<int64_t>(allocated_.load(std::memory_order_relaxed), 0)) > most_bytes();
    }
    /// Claims only if all claims then still fit, or if the job `must_run`.
    bool claim(uint64_t bytes, bool must_run);
    void give_back(uint64_t bytes) { claimed_ -= static_cast<int64_t>(bytes); }

    /// Adds to the bytes that are allocated.
    void count(int64_t bytes) { allocated_.fetch_add(bytes, std::memory_order_relaxed); }
    [[nodiscard]] bool is_half_full(uint64_t coming) const;
    /// Throws MemoryExhausted if `coming` more bytes would take the process past the limit.
    void require_room(uint64_t coming) const;

private:
    std::optional<uint64_t> limit_;
    uint64_t working_bytes_;
    int64_t shared_bytes_; ///< What all jobs in flight share.
    uint64_t resident_at_start_ = 0;
    std::atomic<int64_t> allocated_ = 0;
    std::atomic<int64_t> claimed_ = 0;
};

/// The budget of the calling thread's Context.
MemoryBudget& memory_budget();

/// realloc and free, counted against that budget. Throws MemoryExhausted, or std::bad_alloc.
void* reallocate_counted(void* memory, size_t bytes);
void free_counted(void* memory) noexcept;

} // namespace parts
