#pragma once

#include "formats/storage/file_system.h"

namespace parts {

/// The content of a `.backup` file.
struct BackupIndex {
    struct File {
        uint64_t size = 0;
        std::string data_file; ///< Where the bytes are, if not under the file's own name.
    };

    std::string root;
    /// By path below `root`. No path here leads outside it.
    FileTree<File> files;

    /// Throws a damaged Error that names no file. Refuses an incremental backup.
    static BackupIndex parse(std::string_view xml);
};

/// `root` is the real path of a directory that holds `.backup`.
Storage open_backup(const std::string& root);

} // namespace parts
