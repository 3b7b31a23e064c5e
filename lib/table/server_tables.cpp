#include "lib/table/server_tables.h"

#include "lib/table/catalog.h"
#include "lib/table/origin.h"

#include <algorithm>

namespace parts {
namespace {

TableName split_table_name(const std::string& name) {
    const size_t dot = name.find('.');
    return {dot == std::string::npos ? "" : name.substr(0, dot), name.substr(dot + 1)};
}

/// The directory above the metadata/ that defines the table: a data root, or the root of a backup.
std::string root_of_definition(const TableSnapshot& table) {
    if (!table.data_root.empty() || table.has_given_definition)
        return table.data_root;
    const std::string metadata = parent_path(parent_path(table.definition_file.path));
    return base_name(metadata) == "metadata" ? parent_path(metadata) : "";
}

void add_declared_beside(const TableSnapshot& known, OpenOptions options, ServerTables& server) {
    const std::string root = root_of_definition(known);
    if (root.empty())
        return;
    options.schema_file.clear();
    const Storage storage = known.data_root.empty() ? known.definition_file.storage : Storage();
    std::set<TableName> listed;
    for (const ServerTable& table : server.tables)
        listed.insert(table.name);
    Catalog catalog;
    for (const auto& [path, declared] : catalog.tables_of(root, storage)) {
        if (declared.is_dropped || !listed.insert(split_table_name(declared.name)).second)
            continue;
        ServerTable& table =
            server.tables.emplace_back(ServerTable{split_table_name(declared.name), declared.definition_file});
        if (const std::string directory = root + '/' + declared.path; storage.is_directory(directory))
            table.open = [directory, options] { return open_table({directory}, options); };
    }
}

} // namespace

ServerTables find_server_tables(const std::string& path, const OpenOptions& options) {
    std::vector<TableSnapshot> found = open_tables({path}, options);
    if (found.size() > 1)
        std::erase_if(found, [](const TableSnapshot& table) { return table.is_dropped || table.is_detached; });
    if (found.empty())
        throw Error::usage("it holds only dropped tables", "give one table's directory").in(path);
    return server_tables_of(found, options);
}

ServerTables server_tables_of(const std::vector<TableSnapshot>& found, const OpenOptions& options) {
    ServerTables server{.is_whole_server = found.size() > 1 || found.front().origin->is_whole_server,
                        .context = found.front().context,
                        .merge_tree_defaults = found.front().origin->server->config().merge_tree};
    for (const TableSnapshot& table : found) {
        if (!table.projection.empty())
            throw Error::usage("a table is needed, and not a projection", "give the table's directory");
        server.tables.push_back({split_table_name(table.name), table.definition_file, [table] {
                                     table.require_available();
                                     return table;
                                 }});
    }
    if (found.size() == 1)
        server.only = 0;
    add_declared_beside(found.front(), options, server);
    return server;
}

bool is_snapshot_file(const std::string& path) {
    if (Storage().file_size(path).value_or(0) < snapshot_file_magic.size())
        return false;
    std::string start(snapshot_file_magic.size(), '\0');
    InputFile(path).read(0, start.data(), start.size());
    return start == snapshot_file_magic;
}

} // namespace parts
