#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// The JSON files of Altinity's clickhouse-backup. Errors name no file.

namespace parts {

/// metadata.json.
struct ToolBackupIndex {
    std::string name;
    std::string required_backup;                             ///< The name of the base.
    std::map<std::string, std::string> disks;                ///< Their paths on the server, by name.
    std::vector<std::pair<std::string, std::string>> tables; ///< Database and name.
    bool is_uploaded = false; ///< This is the copy in the remote storage, which has the parts of all disks.
    bool is_embedded = false; ///< The data is in a backup that BACKUP wrote.

    static ToolBackupIndex parse(std::string_view text);
};

/// metadata/<database>/<table>.json. No name of a disk or a part leads outside a directory.
struct ToolTableIndex {
    struct Disk {
        std::map<std::string, bool> parts; ///< Whether each is left to the base.
        std::vector<std::string> archives;
    };

    std::string query;
    std::map<std::string, Disk> disks;
    /// The disks on which `download` put the parts of a disk that its machine lacks.
    std::set<std::string> rebalanced_disks;
    std::vector<std::string> broken_parts; ///< Those that the tool left out.
    std::vector<std::string> mutations;    ///< The commands of those that were unfinished.

    static ToolTableIndex parse(std::string_view text);
};

} // namespace parts
