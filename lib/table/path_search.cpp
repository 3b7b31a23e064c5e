#include "lib/table/path_search.h"

#include "formats/base/try_or.h"
#include "formats/storage/archive/archive.h"
#include "formats/storage/object/plain.h"
#include "lib/table/copied_link.h"
#include "lib/table/server_tables.h"
#include "lib/table/table_directory.h"
#include "lib/table/table_register.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

/// How far below a directory tables are looked for: the depth of `<database>/<table>` and of `<prefix>/<uuid>`.
constexpr int table_search_depth = 2;

std::string absolute_path(const std::string& path) {
    std::error_code ignored;
    std::string text = std::filesystem::absolute(path, ignored).lexically_normal().string();
    if (text.size() > 1 && text.back() == '/')
        text.pop_back();
    return text;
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

/// Tells a database from a table, where a table is named like a part: `events_1_2_3`.
bool holds_tables(const ResolvedPath& path, const std::vector<DirectoryEntry>& entries) {
    const auto first = std::ranges::find_if(
        entries, [](const DirectoryEntry& entry) { return entry.is_directory && DetachedName::parse(entry.name); });
    return first != entries.end() && try_or([&] { return path.holds(first->name + "/format_version.txt"); }, false);
}

bool is_part_directory(const ResolvedPath& path) {
    return path.holds("checksums.txt") || path.holds("columns.txt") || path.holds("data.packed");
}

/// Empty unless the path is a projection's.
std::string projection_of(const std::string& path) {
    const std::string name = base_name(path);
    return name.ends_with(projection_suffix) ? name.substr(0, name.size() - projection_suffix.size()) : "";
}

Error holds_no_table(const std::string& argument) {
    return Error::damaged("it holds no MergeTree table or part",
                          "give a part, a table's directory, a backup or a server's data directory")
        .in(argument);
}

/// A server makes a table's directory along with its definition. Finding none, it starts with an empty table.
void note_missing_directory(LocatedTable& located, const ResolvedPath& data_path) {
    std::error_code no_link;
    const std::string link = std::filesystem::read_symlink(data_path.as_given, no_link).string();
    const ServerView& server = *located.origin.server;
    const bool may_be_on_other_disk =
        server.config_fault() ||
        (server.config_file().empty() && !no_link &&
         resolved_path(link.starts_with('/') ? link : parent_path(data_path.as_given) + '/' + link) != data_path.real);
    const Error why =
        may_be_on_other_disk
            ? Error::refused("the table has no directory in the data root, and may lie on another disk",
                             "give the server's configuration with --config")
                  .in(data_path.real)
            : Error::damaged("the table has a definition, but its directory is missing, and with it all its rows",
                             "restore the directory before the server starts, or else it makes an empty one")
                  .in(data_path.real);
    located.table.data_paths.clear();
    located.table.unknowns.push_back({Fact::all_parts, why});
    located.origin.why_unavailable = why;
    if (!may_be_on_other_disk)
        located.origin.damage.push_back(why);
}

class PathSearch {
public:
    explicit PathSearch(const OpenOptions& options)
        : options_(options), tables_(options),
          opener_(std::make_shared<BackupOpener>(options.base_backups, tables_.server()->config().keys)) {}

    void add(const std::string& argument) {
        const size_t first = tables_.size();
        visited_.clear();
        ResolvedPath path{.real = resolved_path(argument), .as_given = absolute_path(argument)};
        if (argument.empty())
            throw no_such_file(argument);
        if (is_snapshot_file(path.real))
            throw Error::refused("a snapshot holds indexes and no rows, so only explain-projection reads it",
                                 "give the table's directory, a backup or the server's data directory")
                .in(argument);
        survives_backup(path.real, [&] { add_resolved(argument, path); });
        tables_.sort_from(first);
    }

    std::vector<LocatedTable> finish() { return tables_.take(); }

private:
    /// Whether `open` ran to its end. Damage that it met in the backup `root` becomes a table of its own, if the
    /// options ask for that.
    template <class Open>
    bool survives_backup(const std::string& root, Open open) try {
        open();
        return true;
    } catch (const Error& error) {
        const bool is_backup = Storage().file_size(root) ? looks_like_archive(root)
                                                         : holds_backup_index(root, {}) || is_tool_backup(root, {});
        if (!options_.keeps_broken_backups || error.kind != ErrorKind::damaged || !is_backup)
            throw;
        tables_.bare_backup(root).origin.damage.push_back(error);
        return false;
    }

    void add_resolved(const std::string& argument, ResolvedPath path) {
        const bool is_declared = follow_declared_table(path);
        if (!is_declared || path_exists(path.real))
            enter_container(path);
        if (add_from_enclosing_backup(argument, path))
            return;
        const bool exists = path.storage.is_directory(path.real);
        if (!exists && !is_declared)
            throw path.storage.exists(path.real) ? Error::damaged("it is neither a directory nor a zip or tar archive",
                                                                  "give a part's or a table's directory, or a backup")
                                                       .in(argument)
                                                 : no_such_file(argument);
        if (const std::string projection = projection_of(path.real); !projection.empty())
            return add_part(path.parent(), projection);
        if (!exists && TablePath::split(path.real, {})) {
            tables_.at(path).table.is_whole = true;
            return;
        }
        if (exists && !is_part_directory(path)) {
            const bool found_here = search(path, table_search_depth);
            if (search_frozen_disks(path) || found_here)
                return;
        }
        if (!is_part_directory(path) && !name_part({}, base_name(path.real), {}).has_name)
            throw holds_no_table(argument);
        add_part(path, {});
    }

    /// The link `data/<database>/<table>` may dangle, or lead from a copy back into the original. The definition's
    /// UUID says where the table is. Whether the path leads through such a link.
    bool follow_declared_table(ResolvedPath& path) {
        std::string link = path.as_given;
        for (int depth = 0; depth <= 2; ++depth, link = parent_path(link)) {
            std::error_code ignored;
            const std::optional<TablePath> split = TablePath::split(link, {});
            if (!split || split->has_uuid() || !split->freeze.empty() ||
                (path_exists(link) && !std::filesystem::is_symlink(link, ignored)))
                continue;
            const std::string root = resolved_path(split->disk_root);
            const DeclaredTable* declared =
                is_directory(root) ? tables_.catalog().find(root, split->table, {}) : nullptr;
            if (declared == nullptr || !declared->is_merge_tree)
                return false;
            const std::string data_path = root + '/' + declared->path;
            if (!is_directory(data_path) && (path_exists(link) || !may_lie_elsewhere(root, *declared)))
                return false;
            path.real = resolved_path(data_path + path.as_given.substr(link.size()));
            return may_lie_elsewhere(root, *declared);
        }
        return false;
    }

    bool may_lie_elsewhere(const std::string& root, const DeclaredTable& table) {
        const ServerConfig& config = tables_.server(root)->config();
        const auto names_disks = [](const Setting& setting) {
            return setting.name == "storage_policy" || setting.name == "disk";
        };
        return table.is_merge_tree &&
               (table.names_disks || config.policies.contains("default") || config.disks.contains("default") ||
                std::ranges::any_of(config.merge_tree, names_disks));
    }

    /// A path may go on below an archive or a plain_rewritable disk, where the file system has nothing.
    void enter_container(ResolvedPath& path) {
        std::string existing = path.real;
        while (!Storage().exists(existing))
            existing = parent_path(existing);
        if (Storage().file_size(existing) && looks_like_archive(existing))
            path.storage = opener_->archive_at(existing);
        else if (is_rewritable_disk(existing))
            path.storage = Storage(open_rewritable({{}, existing, {}}));
    }

    /// Gives the path the storage of a BACKUP that it lies in. Adds the tables itself, and says so, where it lies in
    /// one of clickhouse-backup.
    bool add_from_enclosing_backup(const std::string& argument, ResolvedPath& path) {
        std::string below = base_name(path.real);
        for (std::string root = parent_path(path.real); root.size() > 1;
             below = base_name(root), root = parent_path(root)) {
            if (path.storage.traits().is_backup && is_directory(root))
                break;
            if (leads_to_tables(below) && holds_backup_index(root, path.storage)) {
                enter_backup(path, root);
                break;
            }
            if (below == "shadow" && is_tool_backup(root, path.storage)) {
                if (!add_tool_backup(root, path))
                    throw holds_no_table(argument);
                return true;
            }
        }
        return false;
    }

    void enter_backup(ResolvedPath& path, const std::string& root) {
        path.backup = opener_->backup_at(root, path.storage);
        path.storage = Storage(path.backup);
    }

    /// Whether it found a table.
    bool add_tool_backup(const std::string& root, const ResolvedPath& path) {
        auto [backup, is_new] = tool_backups_.try_emplace(root);
        if (is_new)
            backup->second = open_tool_backup(root, path.storage, options_.disks, opener_);
        bool found = false;
        for (const ToolBackupTable& listed : backup->second) {
            const std::string projection = projection_of(path.real);
            const std::string part = projection.empty() ? path.real : parent_path(path.real);
            if (is_within(listed.directory, path.real) || parent_path(path.real) == listed.directory)
                tables_.at(listed).table.is_whole = true;
            else if (parent_path(parent_path(part)) == listed.directory)
                tables_.at(listed, projection).origin.named_parts.insert(part);
            else
                continue;
            found = true;
        }
        return found;
    }

    /// Whether it found a table.
    bool search(ResolvedPath path, int depth) {
        if (!visited_.insert(path.real).second)
            return false;
        if (!path.backup && holds_backup_index(path.real, path.storage))
            return search_backup(path, depth);
        if (!path.backup && is_tool_backup(path.real, path.storage)) {
            bool found = true;
            survives_backup(path.real, [&] { found = add_tool_backup(path.real, path); });
            return found;
        }
        return search_directory(path, depth);
    }

    bool search_backup(ResolvedPath path, int depth) {
        if (!survives_backup(path.real, [&] { enter_backup(path, path.real); }))
            return true;
        const size_t first = tables_.size();
        const bool found = search_directory(path, depth);
        if (!found && options_.keeps_broken_backups)
            tables_.bare_backup(path.real).origin.backup = path.backup;
        for (LocatedTable& located : tables_.tables().subspan(first))
            located.origin.is_whole_backup = true;
        return found || options_.keeps_broken_backups;
    }

    bool search_directory(const ResolvedPath& path, int depth) {
        const std::vector<DirectoryEntry> entries = path.holds("format_version.txt")
                                                        ? std::vector<DirectoryEntry>{{"format_version.txt"}}
                                                        : path.storage.list(path.real);
        if (is_table_directory(path, entries) && !holds_tables(path, entries))
            return tables_.at(path).table.is_whole = true;
        // A server's own tables are in two of its directories. Its shadow/ has to be asked for.
        const bool is_root = path.holds("metadata") && (path.holds("data") || path.holds("store"));
        const size_t first = tables_.size();
        bool found = false;
        for (const DirectoryEntry& entry : entries) {
            const bool wanted =
                is_root ? entry.name == "data" || entry.name == "store" : depth > 0 || leads_to_tables(entry.name);
            if (entry.is_directory && wanted && entry.name != "lost+found")
                found |= search_child(path, entry.name, leads_to_tables(entry.name) ? table_search_depth : depth - 1);
        }
        if (path.storage.is_local())
            found |= add_tables_elsewhere(path);
        for (LocatedTable& located : tables_.tables().subspan(first))
            located.origin.is_whole_server |= is_root && path.storage.is_local();
        return found;
    }

    bool search_child(ResolvedPath path, const std::string& name, int depth) {
        path.real += '/' + name;
        path.as_given += '/' + name;
        if (path.storage.is_local()) {
            path.real = real_path(path.real);
            follow_declared_table(path);
            follow_copied_link(path);
        }
        try {
            return search(path, depth);
        } catch (const Error& error) {
            // One table that cannot be entered does not hide the others. Listing it will say why.
            if (error.kind != ErrorKind::unreadable || !TablePath::split(path.real, path.storage))
                throw;
            return tables_.at(path).table.is_whole = true;
        }
    }

    /// Such a copy counts as a table of its own only if it has rows that the server's lacks.
    void follow_copied_link(ResolvedPath& path) {
        const std::optional<TablePath> split = TablePath::split(path.real, {});
        const DeclaredTable* declared = split ? tables_.catalog().find(split->disk_root, split->table, {}) : nullptr;
        const auto copy = declared != nullptr ? CopiedLink::at(path.real, *declared) : std::nullopt;
        if (copy && !copy->has_own_rows && is_directory(copy->stored))
            path.real = real_path(copy->stored);
    }

    /// Of a data root or its `data/<database>`: the tables that may have no directory there.
    bool add_tables_elsewhere(const ResolvedPath& path) {
        const bool is_database = base_name(parent_path(path.real)) == "data";
        const std::string root = is_database ? parent_path(parent_path(path.real)) : path.real;
        if (!is_directory(root + "/metadata"))
            return false;
        bool found = false;
        for (const auto& [name, declared] : tables_.catalog().tables_of(root, {})) {
            const bool is_asked_for = is_database ? is_within(root + '/' + name, path.real)
                                                  : name.starts_with("data/") || declared.is_dropped;
            if (!is_asked_for || !declared.is_merge_tree || Storage().exists(root + '/' + name))
                continue;
            const ResolvedPath data_path{root + '/' + declared.path, root + '/' + name};
            const bool may_exist = may_lie_elsewhere(root, declared) || Storage().exists(data_path.real);
            // A copy of data/ and metadata/ alone is no server's root, and may leave tables out.
            if (!may_exist && (declared.is_dropped || (declared.path != name && !is_directory(root + "/store"))))
                continue;
            LocatedTable& located = tables_.at(data_path);
            found = located.table.is_whole = true;
            if (!may_exist)
                note_missing_directory(located, data_path);
        }
        return found;
    }

    /// FREEZE leaves each disk's parts in that disk's own `shadow/<name>`.
    bool search_frozen_disks(const ResolvedPath& path) {
        const std::string root = parent_path(parent_path(path.real));
        if (base_name(parent_path(path.real)) != "shadow" || !is_directory(root + "/metadata"))
            return false;
        ServerView& server = *tables_.server(root);
        bool found = false;
        for (const std::string& name : server.disk_names()) {
            const std::string frozen = server.disk(name).root + "/shadow/" + base_name(path.real);
            if (!server.disk(name).why_unavailable && is_directory(frozen))
                found |= search({frozen, frozen}, table_search_depth);
        }
        return found;
    }

    void add_part(ResolvedPath path, const std::string& projection) {
        // A link may give a part the name that its directory lacks.
        if (!name_part({}, base_name(path.real), {}).has_name && name_part({}, base_name(path.as_given), {}).has_name)
            path.real = path.as_given;
        tables_.at(path.parent(), projection).origin.named_parts.insert(path.real);
    }

    const OpenOptions& options_;
    TableRegister tables_;
    std::shared_ptr<BackupOpener> opener_;
    std::map<std::string, std::vector<ToolBackupTable>> tool_backups_;
    std::set<std::string> visited_;
};

} // namespace

std::vector<LocatedTable> locate_tables(const std::vector<std::string>& paths, const OpenOptions& options) {
    PathSearch search(options);
    for (const std::string& path : paths)
        search.add(path);
    return search.finish();
}

} // namespace parts
