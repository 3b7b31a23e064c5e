#pragma once

#include "formats/base/executor.h"
#include "formats/base/memory.h"

namespace parts {

/// The threads and the memory of one run. It serves the thread that made it, for as long as it lives, and its own
/// workers. Contexts nest, and those of different threads have nothing in common.
class Context {
public:
    struct Limits {
        size_t threads = 0; ///< The caller included. 0 for the cores that the process may use.
        std::optional<uint64_t> memory_bytes;
    };

    /// Follows the process's control groups where they are tighter.
    explicit Context(Limits limits);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    /// Null on a thread that has none.
    static Context* installed();
    /// A thread that has none works alone, and without a limit.
    static Context& current();

    MemoryBudget memory;
    Executor executor;
    /// What is written will be synced, so the disk may as well start on it early.
    bool will_sync = false;
    std::atomic<const class NearDirectory*> near_directory = nullptr; ///< The innermost.

private:
    Context(Limits limits, const struct GroupLimits& group);

    Context* outer_;
};

} // namespace parts
