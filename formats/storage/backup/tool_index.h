#pragma once

#include <map>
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

    static ToolBackupIndex parse(std::string_view text);
};

/// metadata/<database>/<table>.json. No name of a disk or a part leads outside a directory.
struct ToolTableIndex {
    struct Disk {
        std::map<std::string, bool> parts; ///< Whether each is left to the base.
        bool has_archives = false;
    };

    std::string query;
    std::map<std::string, Disk> disks;
    bool has_mutations = false; ///< Some were unfinished.

    static ToolTableIndex parse(std::string_view text);
};

} // namespace parts
