#pragma once

#include "formats/base/hash.h"
#include "formats/storage/file_system.h"

namespace parts {

constexpr std::string_view backup_index_file = ".backup";

/// The content of a `.backup` file.
struct BackupIndex {
    /// Sizes and checksums are those of the bytes as stored.
    struct File {
        uint64_t size = 0;
        Hash128 checksum;
        /// The beginning that lies in the base backup, which knows it by size and checksum alone.
        uint64_t base_size = 0;
        Hash128 base_checksum;
        std::string data_file; ///< Where the rest is; equal files share one.
        bool is_encrypted = false;
        /// Why the entry leads to no bytes. The other fields then mean nothing.
        std::shared_ptr<const Error> fault;
    };

    std::string uuid;
    std::string base_uuid;
    /// The base's path, on the server's machine, on a disk or in a bucket. Holds no credentials.
    std::string base_path;
    /// No path here leads outside the backup.
    FileTree<File> files;
    std::vector<Error> nameless_entries; ///< What is wrong with those that `files` cannot hold.

    /// A bad entry spoils no other. Errors name no file.
    static BackupIndex parse(std::string_view xml);
};

} // namespace parts
