#include "lib/install/table_lock.h"

#include "lib/install/live_table.h"

#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

namespace parts {
namespace {

constexpr const char* status_file = "status";

/// A server cannot start on a status file that is root's, so the file has its owner from the moment that it exists.
OpenPath open_status_file(const OpenPath& root) {
    struct stat owner{};
    const bool acts_for_owner = geteuid() == 0 && fstat(root.descriptor(), &owner) == 0;
    if (acts_for_owner) {
        setfsgid(owner.st_gid);
        setfsuid(owner.st_uid);
    }
    OpenPath status(openat(root.descriptor(), status_file, O_RDONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644));
    if (acts_for_owner) {
        setfsuid(0);
        setfsgid(getegid());
    }
    return status.is_open() ? std::move(status)
                            : OpenPath(openat(root.descriptor(), status_file, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

} // namespace

TableLock::TableLock(const FoundTable& table) {
    for (const std::string& directory : mounted_directories(table)) {
        if (directories_.emplace_back(directory).lock(LOCK_EX | LOCK_NB))
            continue;
        if (errno != EWOULDBLOCK)
            throw failed_to("lock the table", directory);
        throw Error::refused("another run of parts is changing this table", "wait for it to end").in(directory);
    }
    if (!table.data_root.empty())
        hold_off_server(table.data_root);
}

void TableLock::hold_off_server(const std::string& data_root) {
    // Runs take turns at making and removing the status file, or one would take another for a server.
    root_ = OpenPath(data_root);
    if (!root_.lock(LOCK_EX))
        throw failed_to("lock the data root", data_root);
    // A server that stops removes the file, and a lock on a removed file holds nobody off.
    for (struct stat held{}; held.st_nlink == 0 && !server_is_running_; fstat(status_.descriptor(), &held)) {
        status_ = open_status_file(root_);
        server_is_running_ = !status_.lock(LOCK_SH | LOCK_NB);
        if (server_is_running_ && (!status_.is_open() || errno != EWOULDBLOCK))
            throw failed_to("lock the file that keeps a server from starting", data_root + '/' + status_file);
    }
    static_cast<void>(root_.lock(LOCK_UN));
}

TableLock::~TableLock() {
    // One with content is a crashed server's, which its next start reports.
    if (struct stat held{}; !server_is_running_ && root_.lock(LOCK_EX) && status_.lock(LOCK_EX | LOCK_NB) &&
                            fstat(status_.descriptor(), &held) == 0 && held.st_size == 0)
        unlinkat(root_.descriptor(), status_file, 0);
}

} // namespace parts
