#pragma once

#include "lib/table/snapshot.h"
#include "lib/table/table_name.h"

namespace parts {

/// A table or a view that a server declares.
struct ServerTable {
    TableName name;
    StoredFile definition_file;
    /// Empty unless it is a MergeTree table whose parts are in reach. Each call opens the table anew.
    std::function<TableSnapshot()> open;
};

/// All that a query on one server can name, as far as a path shows it.
struct ServerTables {
    std::vector<ServerTable> tables;
    std::optional<size_t> only; ///< The position of the table that the path leads to, if it leads to just one.
    bool is_whole_server = false;
    bool has_rows = true; ///< False if it is read from the file that `parts snapshot` wrote.
    ExprContext context;
    std::vector<Setting> merge_tree_defaults; ///< From the server's configuration.
};

/// The tables that `path` leads to, and the tables and views that are declared beside them.
ServerTables find_server_tables(const std::string& path, const OpenOptions& options);
/// The same for tables that are open already. There must be at least one.
ServerTables server_tables_of(const std::vector<TableSnapshot>& found, const OpenOptions& options);

/// What the file that `parts snapshot` writes starts with.
constexpr std::string_view snapshot_file_magic = "PARTS SNAPSHOT\n";
bool is_snapshot_file(const std::string& path);

} // namespace parts
