#pragma once

#include "lib/table/snapshot.h"
#include "lib/table/table_name.h"

// The table that a server uses, as against a copy or a backup of it.

namespace parts {

/// What its server calls the table. Nothing unless it lies in a data root.
std::optional<TableName> live_name(const FoundTable& table);
/// A path that leads to the live table on all its disks, also from its detached/ or from a FREEZE copy in the data
/// root. Empty if there is none.
std::string live_directory(const TableSnapshot& table);

/// Refuses unless this is a table's own directory, with all its parts in sight, that this user may change.
void require_changeable(const TableSnapshot& table);
/// The whole table as it is now.
TableSnapshot list_again(TableSnapshot table);

/// The table's directories that hold plain files, in the order of its storage policy.
std::vector<std::string> local_directories(const FoundTable& table);
/// Those, and then the ones in which parts can be moved but not written: on encrypted and object storage disks.
std::vector<std::string> mounted_directories(const FoundTable& table);
/// The one that is to hold a new part. Like a server, it takes the latest volume that has one of `sources` and room
/// for `bytes_on` that directory, so that a merge does not undo a move. Without sources it takes the first with room.
std::string choose_directory(const FoundTable& table, std::span<const PartPlace> sources,
                             const std::function<uint64_t(const std::string&)>& bytes_on);

/// A name in the detached/ beside the part that nothing has yet: `<reason>_<its own>`.
std::string free_detached_path(const FoundPart& part, std::string_view reason);

} // namespace parts
