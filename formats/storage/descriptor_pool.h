#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>

namespace parts {

/// open(2) with O_CLOEXEC. Reading leaves the file's access time alone where the kernel lets this user ask for that:
/// after a hard link is made or removed, as in every backup, each first read would otherwise write to the disk.
int open_descriptor(const std::string& path, int flags, unsigned mode = 0666);

/// A descriptor that the process may close while nobody uses it, and that opens again on the next use.
class PooledDescriptor {
public:
    /// `flags` and `mode` are those of open(2). O_CREAT and O_EXCL apply to the first opening only.
    explicit PooledDescriptor(int flags, unsigned mode = 0666) : flags_(flags), mode_(mode) {}
    PooledDescriptor(const PooledDescriptor&) = delete;
    PooledDescriptor& operator=(const PooledDescriptor&) = delete;
    ~PooledDescriptor();

    /// Keeps the descriptor open while it lives.
    class Use {
    public:
        Use(PooledDescriptor& pooled, const std::string& path);
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;
        ~Use();
        /// Negative, with errno set, if the file would not open.
        [[nodiscard]] int descriptor() const { return descriptor_; }

    private:
        PooledDescriptor& pooled_;
        int descriptor_ = -1;
    };

    /// No Use may exist. False, with errno set, if this or an earlier closing failed.
    [[nodiscard]] bool close();

private:
    int flags_;
    unsigned mode_;
    int close_error_ = 0;
    int descriptor_ = -1;
    std::atomic<size_t> users_ = 0;
    std::mutex opening_; ///< Held to begin a use, and to close the descriptor for another.
    std::list<PooledDescriptor*>::iterator place_among_open_;
};

} // namespace parts
