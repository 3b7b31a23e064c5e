#pragma once

#include "formats/storage/storage.h"

#include <map>

namespace parts {

/// A table's directory, split into `<disk root>/[shadow/<name>/]store/<prefix>/<uuid>`, or `data/<database>/<table>`.
struct TablePath {
    std::string disk_root;
    std::string freeze; ///< "shadow/<name>/", or empty.
    std::string table;  ///< The last three components.

    /// Nothing for a path of another shape.
    static std::optional<TablePath> split(const std::string& directory, const Storage& storage);
    [[nodiscard]] bool has_uuid() const { return table.starts_with("store/"); }
    /// What the path alone tells: "database.table", or the UUID.
    [[nodiscard]] std::string table_name() const;
};

/// A table that a server's metadata declares.
struct DeclaredTable {
    std::string name;
    std::string path; ///< Its directory below the root of each of its disks.
    StoredFile definition_file;
    bool is_dropped = false;
    bool is_merge_tree = false;
    bool names_disks = false;    ///< It has a `storage_policy` or a `disk`.
    bool is_from_backup = false; ///< The text is such as BACKUP writes, and a server's metadata/ never holds.
};

/// A database that a server's metadata/ has a definition or a directory for.
struct DeclaredDatabase {
    std::string escaped_name;
    std::string definition_file; ///< Empty if it is missing.
    std::string store_path;      ///< Below the root. Empty unless it has a UUID.
    std::string directory;       ///< Has the definitions of its tables.
};

/// Those with a definition come first.
std::vector<DeclaredDatabase> declared_databases(const std::string& root, const Storage& storage);
/// The directory, below a disk's root, for the UUID in the first line of a metadata file. Empty if it has none.
std::string store_path_of(const std::string& definition);

/// The definitions in the metadata/ and metadata_dropped/ of data roots.
class Catalog {
public:
    /// By `path`, and also by `data/<database>/<table>`.
    const std::map<std::string, DeclaredTable>& tables_of(const std::string& root, const Storage& storage);
    /// Null if there is none.
    const DeclaredTable* find(const std::string& root, const std::string& path, const Storage& storage);

private:
    std::map<std::string, std::map<std::string, DeclaredTable>> roots_;
};

} // namespace parts
