#pragma once

#include "formats/storage/backup/backup_opener.h"

// A backup of Altinity's clickhouse-backup, as it lies on the server or in the remote storage.

namespace parts {

struct ToolBackupTable {
    struct Disk {
        std::string name;
        std::string directory;
        /// Shows the listed parts in `directory`, whether they lie there, in archives, on their disk or in a base.
        Storage storage;
    };

    std::string name;
    std::string directory; ///< `shadow/<database>/<table>`, above the disks' own.
    StoredFile definition;
    std::vector<Disk> disks;
    std::vector<std::string> mutations; ///< The commands of those that were unfinished.
    std::optional<Error> fault;         ///< Why not all of the table's parts are listed.
    std::vector<Error> lost_archives;
};

/// Also one that lacks its metadata.json, which the tool writes last.
bool is_tool_backup(const std::string& directory, const Storage& container);

/// The tables that have parts, or a fault. `disk_places` has the directories of disks that have moved, by name.
std::vector<ToolBackupTable> open_tool_backup(const std::string& root, const Storage& container,
                                              const std::map<std::string, std::string>& disk_places,
                                              const std::shared_ptr<BackupOpener>& opener);

} // namespace parts
