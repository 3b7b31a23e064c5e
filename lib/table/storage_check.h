#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// What is wrong with the place where a table is kept, beyond its parts' own files.
struct StorageFindings {
    std::vector<Error> damage;
    std::vector<Error> notes;
    std::vector<Error> not_checked;
    /// What only a server can tell from damage. With any of these, the table cannot be called sound.
    std::vector<Error> undecided;
};

/// One for each table: the entries of its backup's own list, its server's metadata/, parts that lie on two disks, and
/// blobs that nothing refers to. What belongs to no table goes to the first of its backup or disk. Leaves the content
/// of the files in a part's checksums.txt to the check of that part. Without `reads_content` it compares sizes only.
std::vector<StorageFindings> check_storage(std::span<const TableSnapshot> tables, bool reads_content);

} // namespace parts
