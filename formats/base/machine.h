#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What the kernel says about this process.

namespace parts {

/// The tightest limits of a process's control groups, of version 1 or 2, and of the groups above them.
struct GroupLimits {
    std::optional<uint64_t> cores; ///< Rounded up.
    std::optional<uint64_t> memory_bytes;

    static GroupLimits read(const std::string& membership = "/proc/self/cgroup",
                            const std::string& mount = "/sys/fs/cgroup");
};

/// The cores that the process may be scheduled on.
size_t allowed_cores();

/// The memory that the process holds now. Allocates nothing.
uint64_t resident_bytes();
/// The most that it has held so far.
uint64_t peak_memory_bytes();

} // namespace parts
