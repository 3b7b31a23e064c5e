#include "formats/storage/descriptor_pool.h"

#include "formats/storage/near_directory.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace parts {
namespace {

struct OpenDescriptors {
    std::mutex mutex;
    std::list<PooledDescriptor*> by_age;
    size_t limit = 0;

    OpenDescriptors() {
        rlimit allowed{};
        getrlimit(RLIMIT_NOFILE, &allowed);
        // The other half is for directories and small files, which each thread opens briefly.
        limit = std::clamp<rlim_t>(allowed.rlim_cur / 2, 1, 4096);
    }
};

OpenDescriptors& open_descriptors() {
    // Never destroyed, because files with static lifetime may outlive it.
    static auto* const pool = new OpenDescriptors;
    return *pool;
}

} // namespace

int open_descriptor(const std::string& path, int flags, unsigned mode) {
    const auto [directory, rest] = NearDirectory::to(path);
    const int descriptor =
        openat(directory, rest, flags | O_CLOEXEC | ((flags & O_ACCMODE) == O_RDONLY ? O_NOATIME : 0), mode);
    return descriptor < 0 && errno == EPERM ? openat(directory, rest, flags | O_CLOEXEC, mode) : descriptor;
}

PooledDescriptor::~PooledDescriptor() {
    static_cast<void>(close());
}

bool PooledDescriptor::close() {
    OpenDescriptors& pool = open_descriptors();
    std::unique_lock lock(pool.mutex);
    const int descriptor = std::exchange(descriptor_, -1);
    if (descriptor >= 0)
        pool.by_age.erase(place_among_open_);
    lock.unlock();
    if (descriptor >= 0 && ::close(descriptor) != 0)
        return false;
    if (close_error_ != 0)
        errno = close_error_;
    return close_error_ == 0;
}

PooledDescriptor::Use::Use(PooledDescriptor& pooled, const std::string& path) : pooled_(pooled) {
    const std::lock_guard opening(pooled.opening_);
    ++pooled.users_;
    descriptor_ = pooled.descriptor_;
    if (descriptor_ >= 0)
        return;
    OpenDescriptors& pool = open_descriptors();
    std::unique_lock lock(pool.mutex);
    for (auto it = pool.by_age.begin(); pool.by_age.size() >= pool.limit && it != pool.by_age.end();) {
        const std::unique_lock closing((*it)->opening_, std::try_to_lock);
        if (!closing || (*it)->users_ != 0) {
            ++it;
            continue;
        }
        if (::close((*it)->descriptor_) != 0)
            (*it)->close_error_ = errno;
        (*it)->descriptor_ = -1;
        it = pool.by_age.erase(it);
    }
    lock.unlock();
    descriptor_ = open_descriptor(path, pooled.flags_, pooled.mode_);
    if (descriptor_ < 0)
        return;
    pooled.flags_ &= ~(O_CREAT | O_EXCL);
    lock.lock();
    pooled.descriptor_ = descriptor_;
    pooled.place_among_open_ = pool.by_age.insert(pool.by_age.end(), &pooled);
}

PooledDescriptor::Use::~Use() {
    --pooled_.users_;
}

} // namespace parts
