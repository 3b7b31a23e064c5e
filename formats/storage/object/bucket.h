#pragma once

#include "formats/storage/file_system.h"

namespace parts {

/// The objects of one disk, as a directory of this machine into which their bucket is mounted or synced.
class Bucket {
public:
    /// `place` is the bucket's top or any directory down to the disk's own, and empty if unknown. `key_prefix` is the
    /// way down to the disk's own; `disk` is for messages.
    Bucket(std::string disk, std::string place, std::string_view key_prefix);

    /// The disk's own directory. Empty if the place is unknown.
    [[nodiscard]] const std::string& directory() const { return directory_; }
    /// The file of the object with this key, which may be whole or relative to the prefix.
    [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
    /// The refusal for when none of the disk's objects can be seen.
    [[nodiscard]] Error why_unavailable() const;

private:
    std::string disk_;
    std::string place_;
    std::string directory_;
};

struct BlobCount {
    uint64_t blobs = 0;
    uint64_t bytes = 0;
};

/// A disk whose files are objects.
class ObjectFiles : public FileSystem {
public:
    explicit ObjectFiles(Bucket bucket) : bucket_(std::move(bucket)) {}

    [[nodiscard]] const Bucket& bucket() const { return bucket_; }
    /// The objects in the disk's directory that none of its files refers to. Goes through all of both.
    [[nodiscard]] virtual BlobCount unreferenced_blobs() const { return {}; }

private:
    Bucket bucket_;
};

/// Calls `visit` with each file below a directory until it returns false, and says whether it never did.
bool visit_files(const Storage& storage, const std::string& directory,
                 const std::function<bool(const std::string&)>& visit);

} // namespace parts
