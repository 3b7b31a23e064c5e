#pragma once

#include "formats/base/hash.h"

#include <vector>

namespace parts {

constexpr std::string_view projection_suffix = ".proj";

/// One entry of checksums.txt.
struct FileChecksum {
    std::string name;
    uint64_t size = 0;
    Hash128 hash;
    bool is_compressed = false;
    uint64_t uncompressed_size = 0;
    Hash128 uncompressed_hash;
    bool operator==(const FileChecksum&) const = default;
};

/// The content of checksums.txt.
class Checksums {
public:
    Checksums() = default;
    /// Takes the entries in any order. Throws a damaged Error for a name that repeats or is not a plain file name.
    explicit Checksums(std::vector<FileChecksum> files);

    /// Reads versions 2 to 4. Throws a damaged Error that names no file.
    static Checksums parse(std::string_view text);
    /// Writes version 4.
    [[nodiscard]] std::string serialize() const;

    /// In name order.
    [[nodiscard]] const std::vector<FileChecksum>& files() const { return files_; }
    /// Null if the file is not listed.
    [[nodiscard]] const FileChecksum* find(std::string_view name) const;
    [[nodiscard]] bool has_name_starting_with(std::string_view prefix) const;
    [[nodiscard]] uint64_t total_size() const;
    /// The entry that a parent part lists for the projection whose checksums these are.
    [[nodiscard]] FileChecksum as_projection_entry(std::string_view projection) const;

private:
    std::vector<FileChecksum> files_;
    /// For a part of many files, such as one with a JSON column: a hash table of places in `files_`, plus one.
    std::vector<uint32_t> by_name_;
};

} // namespace parts
