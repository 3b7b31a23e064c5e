#include "lib/table/discovery.h"

#include "formats/storage/backup_index.h"
#include "lib/table/catalog.h"
#include "lib/table/table_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace parts {
namespace {

/// How far below a directory tables are looked for: the depth of `<database>/<table>` and of `<prefix>/<uuid>`.
constexpr int table_search_depth = 2;

/// A directory under two names. Links can lead into a data root or out of one, so either may show whose it is.
struct ResolvedPath {
    std::string real;
    std::string as_given;
    Storage storage;

    [[nodiscard]] ResolvedPath parent() const { return {parent_path(real), parent_path(as_given), storage}; }
    [[nodiscard]] bool holds(std::string_view name) const { return storage.exists(real + '/' + std::string(name)); }
};

std::string normal_path_text(const std::filesystem::path& path) {
    std::string text = path.lexically_normal().string();
    if (text.size() > 1 && text.back() == '/')
        text.pop_back();
    return text;
}

bool holds_backup_index(const std::string& directory) {
    return path_exists(directory + "/.backup") && !is_directory(directory + "/.backup");
}

bool leads_to_tables(std::string_view name) {
    return name == "data" || name == "store" || name == "shadow" || name == "shards" || name == "replicas";
}

bool is_table_directory(const ResolvedPath& path, const std::vector<DirectoryEntry>& entries) {
    return base_name(path.real) == detached_directory || std::ranges::any_of(entries, [](const DirectoryEntry& entry) {
               return entry.name == "format_version.txt" ||
                      (entry.is_directory && DetachedName::parse(entry.name).has_value()) ||
                      (entry.is_directory && PartName::parse(entry.name, 0).has_value());
           });
}

class TableFinder {
public:
    void add(const std::string& argument) {
        ResolvedPath path = resolve(argument);
        const std::string name = base_name(path.real);
        if (name.ends_with(projection_suffix))
            return add_part(path.parent(), name.substr(0, name.size() - projection_suffix.size()));
        if (path.holds("checksums.txt") || path.holds("columns.txt"))
            return add_part(path, {});
        const size_t first = tables_.size();
        std::set<std::string> visited;
        if (search(path, table_search_depth, visited))
            sort_tables_from(first);
        else if (name_part({}, name, {}).has_name)
            add_part(path, {});
        else
            throw Error::damaged("it holds no MergeTree table or part",
                                 "give a part, a table's directory, a backup or a server's data directory")
                .in(argument);
    }

    std::vector<FoundTable> finish() {
        std::vector<FoundTable> found;
        for (Pending& pending : tables_) {
            list_table(pending.table, pending.storage);
            select_named(pending);
            found.push_back(std::move(pending.table));
        }
        return found;
    }

private:
    struct Pending {
        FoundTable table;
        Storage storage;
        std::set<std::string> named;
    };

    ResolvedPath resolve(const std::string& argument) {
        std::error_code failure;
        const std::filesystem::path absolute = std::filesystem::absolute(argument, failure);
        ResolvedPath path{.real = normal_path_text(std::filesystem::weakly_canonical(absolute, failure)),
                          .as_given = normal_path_text(absolute)};
        if (!failure)
            path.storage = storage_of(path.real);
        if (failure || !path.storage.is_directory(path.real)) {
            if (!path_exists(argument))
                real_path(argument); // Throws, with the system's reason.
            throw Error::damaged("it is not a directory",
                                 "give a part's or a table's directory; unpack an archive first")
                .in(argument);
        }
        return path;
    }

    /// That of the backup whose data holds `path`, if there is one.
    Storage storage_of(const std::string& path) {
        std::string below;
        for (std::string root = path; root.size() > 1; below = base_name(root), root = parent_path(root))
            if ((below.empty() || leads_to_tables(below)) && holds_backup_index(root))
                return backup_at(root);
        return {};
    }

    const Storage& backup_at(const std::string& root) {
        if (!backups_.contains(root))
            backups_.emplace(root, open_backup(root));
        return backups_.at(root);
    }

    /// Whether it found a table.
    bool search(ResolvedPath path, int depth, std::set<std::string>& visited) {
        if (!visited.insert(path.real).second)
            return false;
        if (!path.storage.traits().is_backup && holds_backup_index(path.real))
            path.storage = backup_at(path.real);
        const std::vector<DirectoryEntry> entries = path.holds("format_version.txt")
                                                        ? std::vector<DirectoryEntry>{{"format_version.txt"}}
                                                        : path.storage.list(path.real);
        if (is_table_directory(path, entries) && !holds_tables(path, entries)) {
            table_at(path, {}).table.is_whole = true;
            return true;
        }
        // A server's own tables are in two of its directories. Its shadow/ has to be asked for.
        const bool is_root = path.holds("metadata") && (path.holds("data") || path.holds("store"));
        bool found = false;
        for (const DirectoryEntry& entry : entries) {
            const bool wanted =
                is_root ? entry.name == "data" || entry.name == "store" : depth > 0 || leads_to_tables(entry.name);
            if (!entry.is_directory || !wanted || entry.name == "lost+found")
                continue;
            const std::string child = path.real + '/' + entry.name;
            found |= search({path.storage.traits().is_backup ? child : real_path(child),
                             path.as_given + '/' + entry.name, path.storage},
                            leads_to_tables(entry.name) ? table_search_depth : depth - 1, visited);
        }
        return found;
    }

    /// Tells a database from a table, where a table is named like a part: `events_1_2_3`.
    static bool holds_tables(const ResolvedPath& path, const std::vector<DirectoryEntry>& entries) {
        const auto first = std::ranges::find_if(
            entries, [](const DirectoryEntry& entry) { return entry.is_directory && DetachedName::parse(entry.name); });
        return first != entries.end() && path.holds(first->name + "/format_version.txt");
    }

    Pending& table_at(const ResolvedPath& path, const std::string& projection) {
        const auto [known, is_new] = positions_.try_emplace({path.real, projection}, tables_.size());
        if (!is_new)
            return tables_[known->second];
        const bool is_detached = base_name(path.real) == detached_directory;
        const ResolvedPath home = is_detached ? path.parent() : path;
        auto identity = catalog_.identify(home.real, home.storage);
        if (!identity || identity->definition_file.path.empty())
            if (auto linked = catalog_.identify(home.as_given, home.storage);
                linked && !home.storage.traits().is_backup)
                identity = std::move(linked);
        const TableIdentity facts = identity.value_or(TableIdentity{.name = base_name(home.real)});
        return tables_.emplace_back(Pending{.table = {.name = facts.name,
                                                      .directory = path.real,
                                                      .data_root = facts.data_root,
                                                      .definition_file = facts.definition_file,
                                                      .is_detached = is_detached,
                                                      .is_snapshot = facts.is_snapshot,
                                                      .projection = projection,
                                                      .homes = {{.directory = path.real, .storage = path.storage}}},
                                            .storage = path.storage});
    }

    void add_part(ResolvedPath path, const std::string& projection) {
        // A link may give a part the name that its directory lacks.
        if (!name_part({}, base_name(path.real), {}).has_name && name_part({}, base_name(path.as_given), {}).has_name)
            path.real = path.as_given;
        table_at(path.parent(), projection).named.insert(base_name(path.real));
    }

    static void select_named(Pending& pending) {
        FoundTable& table = pending.table;
        for (FoundPart& part : table.parts)
            if (part.state != PartState::detached && pending.named.erase(part.entry) != 0)
                part.selected = true;
        for (const std::string& entry : pending.named)
            table.parts.emplace_back(name_part(table.directory, entry, pending.storage)).selected = true;
        if (!pending.named.empty())
            sort_parts(table.parts);
        for (FoundPart& part : table.parts)
            if (part.selected && !table.projection.empty())
                part.place.directory += '/' + table.projection + std::string(projection_suffix);
    }

    void sort_tables_from(size_t first) {
        const auto added = std::span(tables_).subspan(first);
        std::ranges::stable_sort(added, [](const Pending& a, const Pending& b) { return a.table.name < b.table.name; });
        for (size_t i = first; i < tables_.size(); ++i)
            positions_[{tables_[i].table.directory, tables_[i].table.projection}] = i;
    }

    std::vector<Pending> tables_;
    std::map<std::pair<std::string, std::string>, size_t> positions_;
    std::map<std::string, Storage> backups_;
    Catalog catalog_;
};

/// Parts that were named one by one, lie in no known table and share a --schema file are parts of one table.
void join_loose_parts(std::vector<FoundTable>& tables) {
    std::vector<FoundTable> kept;
    std::optional<size_t> home;
    for (FoundTable& table : tables) {
        const bool is_loose = !table.is_whole && table.definition_file.path.empty() && table.projection.empty();
        if (is_loose && home) {
            std::ranges::move(table.parts, std::back_inserter(kept[*home].parts));
            std::ranges::move(table.mutations, std::back_inserter(kept[*home].mutations));
            continue;
        }
        if (is_loose)
            home = kept.size();
        kept.push_back(std::move(table));
    }
    if (home && kept.size() < tables.size()) {
        sort_parts(kept[*home].parts);
        std::ranges::sort(kept[*home].mutations, {}, &Mutation::number);
    }
    tables = std::move(kept);
}

} // namespace

std::string Mutation::read_commands() const {
    constexpr std::string_view label = "\ncommands: ";
    const std::string text = file.read();
    const size_t at = text.find(label);
    if (at == std::string::npos)
        throw Error::damaged("the mutation has no commands", "restore the file, or remove it to cancel the mutation")
            .in(file.path);
    const size_t start = at + label.size();
    return text.substr(start, text.find('\n', start) - start);
}

std::vector<PartPlace> FoundTable::selected_places() const {
    std::vector<PartPlace> places;
    for (const FoundPart& part : parts)
        if (part.selected)
            places.push_back(part.place);
    return places;
}

bool FoundTable::server_is_running() const {
    if (data_root.empty() || is_snapshot)
        return false;
    const int status = open((data_root + "/status").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (status < 0)
        return errno != ENOENT;
    const bool is_locked = flock(status, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(status);
    return is_locked;
}

std::vector<FoundTable> find_tables(const std::vector<std::string>& paths, const std::string& schema_file) {
    TableFinder finder;
    for (const std::string& path : paths)
        finder.add(path);
    std::vector<FoundTable> tables = finder.finish();
    if (schema_file.empty())
        return tables;
    join_loose_parts(tables);
    for (FoundTable& table : tables) {
        table.has_given_definition = tables.size() == 1 || table.definition_file.path.empty();
        if (table.has_given_definition)
            table.definition_file = {schema_file};
    }
    return tables;
}

} // namespace parts
