#pragma once

#include "formats/storage/archive/archive_stream.h"
#include "formats/storage/file_system.h"

#include <mutex>

namespace parts {

/// Keeps what archives had to unpack: a few megabytes in memory, and the rest in one temporary file. That file has no
/// name, so nothing is left behind, and a member's name decides nothing. Threads may share it.
class UnpackedBytes {
public:
    /// Unpacks the stream's current member.
    FilePiece keep(ArchiveStream& stream, uint64_t size);

private:
    std::mutex mutex_;
    uint64_t bytes_in_memory_ = 0;
    std::shared_ptr<class NamelessFile> file_;
};

} // namespace parts
