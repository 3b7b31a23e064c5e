#pragma once

#include "formats/storage/backup/backup.h"
#include "lib/table/server/server.h"

#include <set>

namespace parts {

/// How the user's paths led to a table, and what keeps it.
struct TableOrigin {
    std::shared_ptr<ServerView> server; ///< Never null.
    /// The table's directory below the root of each of the server's disks. Empty if it lies on none of them.
    std::string table_path;
    std::string freeze;                ///< For a FREEZE copy, what stands before that: "shadow/<name>/".
    std::set<std::string> named_parts; ///< The directories of those that were named one by one.
    bool is_whole_server = false;      ///< The data root was given.
    bool allows_partial = false;       ///< As in OpenOptions.

    bool is_backup = false;               ///< It has the parts of all disks in one place.
    std::shared_ptr<const Backup> backup; ///< Null unless BACKUP wrote it.
    bool is_whole_backup = false;

    std::vector<const Disk*> disks;       ///< Of the server, where they are known.
    std::vector<Error> damage;            ///< Met on the way to the table, and outside its parts.
    std::optional<Error> why_unavailable; ///< It certainly has a directory that could not be listed.
    /// An unfinished mutation renames, drops or clears a column, and nothing says in which parts it has yet to.
    std::optional<Error> unseen_column_change;
};

} // namespace parts
