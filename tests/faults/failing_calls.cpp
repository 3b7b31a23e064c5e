// Linked with --wrap in place of the system calls that change the disk. PARTS_FAULT_AT=N picks the Nth of them, and
// PARTS_FAULT says what happens there: "error" fails it, "full" also fails every later one, a number raises that
// signal, and "trace" only prints each call.

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <string_view>
#include <sys/types.h>

namespace {

std::atomic<long> calls_made = 0;

bool should_fail(const char* call) {
    static const char* const position = std::getenv("PARTS_FAULT_AT");
    if (position == nullptr)
        return false;
    const std::string_view fault = std::getenv("PARTS_FAULT");
    if (fault == "trace")
        return std::fprintf(stderr, "traced %s\n", call) < 0;
    const long past = ++calls_made - std::atol(position);
    if (past == 0)
        std::fprintf(stderr, "injected a fault in %s\n", call);
    if (fault == "error" || fault == "full") {
        const bool fails = past == 0 || (past > 0 && fault == "full");
        if (fails)
            errno = fault == "full" ? ENOSPC : EIO;
        return fails;
    }
    if (past == 0)
        std::raise(std::atoi(fault.data()));
    return false;
}

} // namespace

#define PARTS_FAILING_CALL(result, name, parameters, arguments)                                                        \
    result __real_##name parameters;                                                                                   \
    result __wrap_##name parameters {                                                                                  \
        return should_fail(#name) ? -1 : __real_##name arguments;                                                      \
    }

extern "C" {

PARTS_FAILING_CALL(ssize_t, write, (int file, const void* bytes, size_t count), (file, bytes, count))
PARTS_FAILING_CALL(ssize_t, pwrite, (int file, const void* bytes, size_t count, off_t at), (file, bytes, count, at))
PARTS_FAILING_CALL(int, fsync, (int file), (file))
PARTS_FAILING_CALL(int, fdatasync, (int file), (file))
PARTS_FAILING_CALL(int, syncfs, (int file), (file))
PARTS_FAILING_CALL(int, mkdir, (const char* path, mode_t mode), (path, mode))
PARTS_FAILING_CALL(int, link, (const char* from, const char* to), (from, to))
PARTS_FAILING_CALL(int, rename, (const char* from, const char* to), (from, to))
PARTS_FAILING_CALL(int, renameat2, (int from_at, const char* from, int to_at, const char* to, unsigned flags),
                   (from_at, from, to_at, to, flags))

/// Clearing up is not expected to survive an error, but must survive the end of the process.
int __real_unlinkat(int at, const char* path, int flags);
int __wrap_unlinkat(int at, const char* path, int flags) {
    static const bool counts = std::getenv("PARTS_FAULT_IN_REMOVALS") != nullptr;
    return counts && should_fail("unlinkat") ? -1 : __real_unlinkat(at, path, flags);
}

/// Only the closing of a written file can lose anything.
int __real_close(int file);
int __wrap_close(int file) {
    const bool was_written = (fcntl(file, F_GETFL) & O_ACCMODE) == O_WRONLY;
    const int result = __real_close(file);
    return was_written && should_fail("close") ? -1 : result;
}

int __real_open(const char* path, int flags, ...);
int __wrap_open(const char* path, int flags, ...) {
    if ((flags & O_CREAT) == 0 && (flags & O_TMPFILE) != O_TMPFILE)
        return __real_open(path, flags);
    va_list rest;
    va_start(rest, flags);
    const auto mode = va_arg(rest, mode_t);
    va_end(rest);
    return should_fail("open") ? -1 : __real_open(path, flags, mode);
}
}
