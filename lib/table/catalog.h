#pragma once

#include "formats/storage/storage.h"

#include <map>

namespace parts {

/// What the path of a table's directory tells about the table.
struct TableIdentity {
    std::string name;
    std::string data_root;
    StoredFile definition_file;
    bool is_snapshot = false;
};

/// Matches table directories with the definitions in a server's or a backup's metadata/.
class Catalog {
public:
    /// Nothing unless the path has the shape `<root>/data/<database>/<table>` or `<root>/store/<prefix>/<uuid>`.
    std::optional<TableIdentity> identify(const std::string& directory, const Storage& storage);

private:
    using TablesByUuid = std::map<std::string, TableIdentity>;
    const TablesByUuid& tables_of(const std::string& root);

    std::map<std::string, TablesByUuid> roots_;
};

} // namespace parts
