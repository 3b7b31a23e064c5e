#pragma once

#include "formats/storage/file_system.h"
#include "lib/table/server_tables.h"

// The file that `parts snapshot` writes. It holds the index files of parts as they are, and only the sizes of the rest.
//
// | bytes | content                                                              |
// |-------|----------------------------------------------------------------------|
// | 15    | "PARTS SNAPSHOT\n"                                                   |
// | 4     | the format's version, 1                                              |
// |       | the large files, one after another                                   |
// |       | the contents, with the small files, in ClickHouse's compressed blocks |
// | 8     | where the contents begin                                             |
//
// The contents are the members of `SnapshotContents` in their order. A number or an enumerator is a varint, and a
// string or a list has its length before it.
namespace parts {

constexpr uint32_t snapshot_format_version = 1;

struct SnapshotMember {
    enum class Place : uint8_t { left_out, in_contents, in_body };

    std::string path; ///< Below its table.
    Place place = Place::left_out;
    uint64_t size = 0;
    uint64_t offset = 0; ///< In the snapshot, if it lies in the body.
    std::string bytes;   ///< If it lies in the contents.
};

struct SnapshotTable {
    TableName name;
    std::string definition;
    bool has_parts = false;
    std::vector<std::string> parts;      ///< The active ones, and the patch parts.
    std::vector<uint64_t> mutations;     ///< The numbers of those that are pending. Each has a member.
    std::vector<std::string> incomplete; ///< Why it may have further parts or pending changes.
    std::vector<SnapshotMember> members;
};

struct SnapshotContents {
    std::string timezone; ///< Empty if the server's was not known.
    std::vector<Setting> merge_tree_defaults;
    std::vector<SnapshotTable> tables;
};

std::string mutation_file_name(uint64_t number);

/// The magic and the version.
std::string snapshot_header();
/// What ends a snapshot of which `offset` bytes are written.
std::string snapshot_trailer(const SnapshotContents& contents, uint64_t offset);
/// Refuses a later version of the format.
SnapshotContents read_snapshot_contents(const ReadableFile& file);

} // namespace parts
