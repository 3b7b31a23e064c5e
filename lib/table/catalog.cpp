#include "lib/table/catalog.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"

namespace parts {
namespace {

constexpr size_t uuid_length = 36;
constexpr std::string_view sql_suffix = ".sql";

/// The UUID in the first line of a metadata file; empty if it has none or cannot be read.
std::string declared_uuid(const std::string& file) try {
    constexpr std::string_view marker = " UUID '";
    const std::string text = read_stored_file(file);
    const size_t at = text.find(marker);
    if (at == std::string::npos || at > text.find('\n'))
        return {};
    const std::string uuid = text.substr(at + marker.size(), uuid_length);
    return uuid.find_first_not_of("0123456789abcdef-") == std::string::npos ? uuid : "";
} catch (const Error&) {
    return {};
}

std::vector<std::string> sql_file_stems(const std::string& directory) {
    std::vector<std::string> stems;
    if (is_directory(directory))
        for (const DirectoryEntry& entry : list_directory(directory))
            if (entry.name.ends_with(sql_suffix))
                stems.push_back(entry.name.substr(0, entry.name.size() - sql_suffix.size()));
    return stems;
}

/// Goes by the database's UUID where it has one: the link in metadata/ is absolute on older servers, and so is
/// wrong in a copy of the data directory.
std::string definitions_directory(const std::string& root, const std::string& database) {
    const std::string linked = root + "/metadata/" + database;
    const std::string uuid = declared_uuid(linked + std::string(sql_suffix));
    const std::string stored = root + "/store/" + uuid.substr(0, 3) + '/' + uuid;
    return !uuid.empty() && is_directory(stored) ? stored : linked;
}

std::string qualified_table_name(const std::string& database, const std::string& table) {
    return unescape_file_name(database) + '.' + unescape_file_name(table);
}

} // namespace

const Catalog::TablesByUuid& Catalog::tables_of(const std::string& root) {
    const auto [found, is_new] = roots_.try_emplace(root);
    const std::string metadata = root + "/metadata";
    if (!is_new || !is_directory(metadata))
        return found->second;
    for (const DirectoryEntry& entry : list_directory(metadata)) {
        if (entry.name.find('.') != std::string::npos && !entry.name.ends_with(sql_suffix))
            continue;
        const std::string database = entry.name.substr(0, entry.name.find('.'));
        if (database != entry.name && path_exists(metadata + '/' + database))
            continue;
        const std::string directory = definitions_directory(root, database) + '/';
        for (const std::string& table : sql_file_stems(directory)) {
            const std::string file = directory + table + std::string(sql_suffix);
            found->second[declared_uuid(file)] = {.name = qualified_table_name(database, table),
                                                  .definition_file = {file}};
        }
    }
    return found->second;
}

std::optional<TableIdentity> Catalog::identify(const std::string& directory, const Storage& storage) {
    const std::string table = base_name(directory);
    const std::string database = base_name(parent_path(directory));
    const std::string area_path = parent_path(parent_path(directory));
    const std::string area = base_name(area_path);
    std::string root = parent_path(area_path);
    const bool is_frozen = base_name(parent_path(root)) == "shadow" && !storage.exists(root + "/metadata");
    if (is_frozen)
        root = parent_path(parent_path(root));

    TableIdentity identity{.name = table};
    if (area == "store" && table.size() == uuid_length) {
        const TablesByUuid& tables = tables_of(root);
        if (const auto found = tables.find(table); found != tables.end())
            identity = found->second;
    } else if (area == "data" && storage.traits().is_backup) {
        identity.name = qualified_table_name(database, table);
        if (const std::string file = root + "/metadata/" + database + '/' + table + ".sql"; storage.exists(file))
            identity.definition_file = {file, storage};
    } else if (area == "data" && (is_frozen || is_directory(root + "/metadata"))) {
        identity.name = qualified_table_name(database, table);
        if (const std::string file = definitions_directory(root, database) + '/' + table + ".sql"; path_exists(file))
            identity.definition_file = {file};
    } else {
        return std::nullopt;
    }
    identity.is_snapshot = is_frozen || storage.traits().is_backup;
    if (!storage.traits().is_backup)
        identity.data_root = root;
    return identity;
}

} // namespace parts
