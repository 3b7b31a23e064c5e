#include "lib/table/catalog.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/base/try_or.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t uuid_length = 36;
constexpr std::string_view sql_suffix = ".sql";

std::string text_if_readable(const StoredFile& file) {
    return try_or([&] { return file.read(); }, std::string());
}

/// A server writes the engine at the start of a line. A column's comment may have the same words.
bool declares_merge_tree(const std::string& text) {
    constexpr std::string_view marker = "ENGINE = ";
    const size_t line = text.find('\n' + std::string(marker));
    const size_t at = text.find(marker, line == std::string::npos ? 0 : line);
    return text.starts_with("ATTACH TABLE") && at != std::string::npos &&
           text.substr(0, text.find_first_of("( \r\n", at + marker.size())).ends_with("MergeTree");
}

std::vector<DirectoryEntry> entries_if_readable(const std::string& directory, const Storage& storage) {
    return try_or([&] { return storage.list(directory); }, std::vector<DirectoryEntry>());
}

std::vector<std::string> sql_file_stems(const std::string& directory, const Storage& storage) {
    std::vector<std::string> stems;
    for (const DirectoryEntry& entry : entries_if_readable(directory, storage))
        if (entry.name.ends_with(sql_suffix))
            stems.push_back(entry.name.substr(0, entry.name.size() - sql_suffix.size()));
    return stems;
}

DeclaredTable read_declared_table(const std::string& database, const std::string& table, StoredFile file) {
    const std::string text = text_if_readable(file);
    const auto mentions = [&](std::string_view words) { return text.find(words) != std::string::npos; };
    const std::string by_name = "data/" + database + '/' + table;
    const std::string by_uuid = store_path_of(text);
    return {.name = TablePath{.table = by_name}.table_name(),
            .path = by_uuid.empty() ? by_name : by_uuid,
            .definition_file = std::move(file),
            .is_merge_tree = declares_merge_tree(text),
            .names_disks = mentions("storage_policy = ") || mentions(" disk = "),
            .is_from_backup = text.starts_with("CREATE ") && !by_uuid.empty()};
}

} // namespace

std::string store_path_of(const std::string& definition) {
    constexpr std::string_view marker = " UUID '";
    const size_t at = definition.find(marker);
    if (at == std::string::npos || at > definition.find('\n'))
        return {};
    const std::string uuid = definition.substr(at + marker.size(), uuid_length);
    const bool is_uuid = uuid.size() == uuid_length && uuid.find_first_not_of("0123456789abcdef-") == std::string::npos;
    return is_uuid ? "store/" + uuid.substr(0, 3) + '/' + uuid : "";
}

std::vector<DeclaredDatabase> declared_databases(const std::string& root, const Storage& storage) {
    std::map<std::string, bool> has_definition;
    for (const DirectoryEntry& entry : entries_if_readable(root + "/metadata", storage)) {
        const std::string name = entry.name.substr(0, entry.name.find('.'));
        if (entry.name == name || entry.name == name + std::string(sql_suffix))
            has_definition[name] |= entry.name != name;
    }
    std::vector<DeclaredDatabase> databases;
    for (const auto& [name, is_defined] : has_definition) {
        DeclaredDatabase& database = databases.emplace_back(DeclaredDatabase{name});
        database.directory = root + "/metadata/" + name;
        if (!is_defined)
            continue;
        database.definition_file = database.directory + std::string(sql_suffix);
        database.store_path = store_path_of(text_if_readable({database.definition_file, storage}));
        // The link in metadata/ is absolute on older servers, and so is wrong in a copy of the data directory.
        if (!database.store_path.empty() && !entries_if_readable(root + '/' + database.store_path, storage).empty())
            database.directory = root + '/' + database.store_path;
    }
    std::ranges::stable_partition(databases, [](const DeclaredDatabase& one) { return !one.definition_file.empty(); });
    return databases;
}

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
    for (const DeclaredDatabase& database : declared_databases(root, storage)) {
        for (const std::string& stem : sql_file_stems(database.directory, storage)) {
            const DeclaredTable table = read_declared_table(
                database.escaped_name, stem, {database.directory + '/' + stem + std::string(sql_suffix), storage});
            const std::string link = "data/" + database.escaped_name + '/' + stem;
            // A copy of a definition has the same UUID, but no link in data/.
            if (tables.contains(table.path) && !try_or([&] { return storage.exists(root + '/' + link); }, false))
                continue;
            tables[table.path] = tables[link] = table;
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
