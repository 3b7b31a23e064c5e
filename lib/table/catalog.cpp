#include "lib/table/catalog.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/table/probe.h"

#include <set>

namespace parts {
namespace {

constexpr size_t uuid_length = 36;
constexpr std::string_view sql_suffix = ".sql";

std::string text_if_readable(const StoredFile& file) {
    return probe([&] { return file.read(); }, std::string());
}

/// The directory for the UUID in the first line of a metadata file; empty if it has none.
std::string store_path(const std::string& text) {
    constexpr std::string_view marker = " UUID '";
    const size_t at = text.find(marker);
    if (at == std::string::npos || at > text.find('\n'))
        return {};
    const std::string uuid = text.substr(at + marker.size(), uuid_length);
    const bool is_uuid = uuid.size() == uuid_length && uuid.find_first_not_of("0123456789abcdef-") == std::string::npos;
    return is_uuid ? "store/" + uuid.substr(0, 3) + '/' + uuid : "";
}

std::vector<DirectoryEntry> entries_if_readable(const std::string& directory, const Storage& storage) {
    return probe([&] { return storage.list(directory); }, std::vector<DirectoryEntry>());
}

std::vector<std::string> sql_file_stems(const std::string& directory, const Storage& storage) {
    std::vector<std::string> stems;
    for (const DirectoryEntry& entry : entries_if_readable(directory, storage))
        if (entry.name.ends_with(sql_suffix))
            stems.push_back(entry.name.substr(0, entry.name.size() - sql_suffix.size()));
    return stems;
}

/// Goes by the database's UUID where it has one: the link in metadata/ is absolute on older servers, and so is
/// wrong in a copy of the data directory.
std::string definitions_directory(const std::string& root, const std::string& database, const Storage& storage) {
    const std::string linked = root + "/metadata/" + database;
    const std::string stored = store_path(text_if_readable({linked + std::string(sql_suffix), storage}));
    return !stored.empty() && !entries_if_readable(root + '/' + stored, storage).empty() ? root + '/' + stored : linked;
}

DeclaredTable read_declared_table(const std::string& database, const std::string& table, StoredFile file) {
    const std::string text = text_if_readable(file);
    const auto mentions = [&](std::string_view words) { return text.find(words) != std::string::npos; };
    const std::string by_name = "data/" + database + '/' + table;
    const std::string by_uuid = store_path(text);
    return {.name = TablePath{.table = by_name}.table_name(),
            .path = by_uuid.empty() ? by_name : by_uuid,
            .definition_file = std::move(file),
            .is_merge_tree = text.starts_with("ATTACH TABLE") && mentions("MergeTree"),
            .names_disks = mentions("storage_policy = ") || mentions(" disk = "),
            .is_from_backup = text.starts_with("CREATE ") && !by_uuid.empty()};
}

} // namespace

std::optional<TablePath> TablePath::split(const std::string& directory, const Storage& storage) {
    const std::string area = parent_path(parent_path(directory));
    if (base_name(area) != "data" && (base_name(area) != "store" || base_name(directory).size() != uuid_length))
        return std::nullopt;
    TablePath path{.disk_root = parent_path(area), .table = base_name(area) + directory.substr(area.size())};
    if (base_name(parent_path(path.disk_root)) == "shadow" && !storage.exists(path.disk_root + "/metadata")) {
        path.freeze = "shadow/" + base_name(path.disk_root) + '/';
        path.disk_root = parent_path(parent_path(path.disk_root));
    }
    return path;
}

std::string TablePath::table_name() const {
    if (has_uuid())
        return base_name(table);
    return unescape_file_name(base_name(parent_path(table))) + '.' + unescape_file_name(base_name(table));
}

const std::map<std::string, DeclaredTable>& Catalog::tables_of(const std::string& root, const Storage& storage) {
    const auto [found, is_new] = roots_.try_emplace(root);
    std::map<std::string, DeclaredTable>& tables = found->second;
    if (!is_new)
        return tables;
    std::set<std::string> databases;
    for (const DirectoryEntry& entry : entries_if_readable(root + "/metadata", storage))
        if (entry.name.find('.') == std::string::npos || entry.name.ends_with(sql_suffix))
            databases.insert(entry.name.substr(0, entry.name.find('.')));
    for (const std::string& database : databases) {
        const std::string directory = definitions_directory(root, database, storage);
        for (const std::string& stem : sql_file_stems(directory, storage)) {
            const DeclaredTable table =
                read_declared_table(database, stem, {directory + '/' + stem + std::string(sql_suffix), storage});
            tables[table.path] = tables["data/" + database + '/' + stem] = table;
        }
    }
    // These are named `<database>.<table>.<uuid>.sql`.
    const std::string dropped = root + "/metadata_dropped";
    for (const std::string& stem : sql_file_stems(dropped, storage)) {
        const size_t dot = stem.find('.');
        DeclaredTable table = read_declared_table(stem.substr(0, dot), stem.substr(dot + 1, stem.rfind('.') - dot - 1),
                                                  {dropped + '/' + stem + std::string(sql_suffix), storage});
        table.is_dropped = true;
        if (table.path.starts_with("store/"))
            tables.try_emplace(table.path, table);
    }
    return tables;
}

const DeclaredTable* Catalog::find(const std::string& root, const std::string& path, const Storage& storage) {
    const std::map<std::string, DeclaredTable>& tables = tables_of(root, storage);
    const auto found = tables.find(path);
    return found == tables.end() ? nullptr : &found->second;
}

} // namespace parts
