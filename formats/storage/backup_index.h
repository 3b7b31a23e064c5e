#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace parts {

/// The content of a `.backup` file.
struct BackupIndex {
    struct File {
        uint64_t size = 0;
        std::string data_file; ///< Where the bytes are, if not under the file's own name.
    };

    std::string root;
    /// By path below `root`. No path here leads outside it.
    std::map<std::string, File, std::less<>> files;

    /// Throws a damaged Error that names no file. Refuses an incremental backup.
    static BackupIndex parse(std::string_view xml);
};

} // namespace parts
