#include "lib/table/table_register.h"

#include "lib/table/copied_link.h"
#include "lib/table/server/config_files.h"
#include "lib/table/table_directory.h"
#include "lib/table/unseen_changes.h"

#include <algorithm>
#include <cerrno>

namespace parts {
namespace {

/// A disk's root lies at most this far below the data root: `disks/<name>/<encrypted directory>`.
constexpr int disk_depth_in_root = 4;

void declare(FoundTable& table, const DeclaredTable& declared) {
    table.name = declared.name;
    table.definition_file = declared.definition_file;
    table.is_dropped = declared.is_dropped;
}

void note_lost_backup_index(LocatedTable& located, const std::string& root) {
    const Error fault = Error::damaged("this is a backup without its list of files, so it may lack some of them",
                                       "copy the backup again with its hidden files, or use another")
                            .in(root + '/' + std::string(backup_index_file));
    located.table.is_snapshot = located.origin.is_backup = true;
    located.table.unknowns.push_back({Fact::all_parts, fault});
    located.origin.damage.push_back(fault);
}

} // namespace

TableRegister::TableRegister(const OpenOptions& options) : options_(options) {
    if (const std::optional<Error>& fault = server()->config_fault())
        throw Error(*fault);
}

const std::shared_ptr<ServerView>& TableRegister::server(const std::string& root) {
    if (!root.empty() && root == server()->root())
        return server();
    std::shared_ptr<ServerView>& server = servers_[root];
    if (server)
        return server;
    std::string config = options_.config_file;
    // One that is there but unreadable is a fault to report.
    if (const std::string own = root + '/' + std::string(preprocessed_config);
        config.empty() && !root.empty() && (path_exists(own) || errno == EACCES))
        config = own;
    return server = std::make_shared<ServerView>(root, config, options_.disks);
}

std::vector<std::string> TableRegister::possible_roots(const TablePath& path, const Storage& storage) {
    std::vector<std::string> roots{path.disk_root};
    if (storage.traits().is_backup)
        return roots;
    std::string above = path.disk_root;
    for (int i = 0; i < disk_depth_in_root; ++i) {
        above = parent_path(above);
        if (is_directory(above + "/metadata") && (path.has_uuid() || is_within(path.disk_root, above + "/disks")))
            roots.push_back(above);
    }
    if (!is_directory(path.disk_root + "/metadata"))
        for (const auto& [root, server] : servers_)
            if (!server->root().empty() && server->disk_at(path.disk_root) != nullptr)
                roots.push_back(server->root());
    return roots;
}

LocatedTable TableRegister::identify_in_backup(const ResolvedPath& data_path) {
    LocatedTable located{.table = {.name = base_name(data_path.real), .is_snapshot = true},
                         .origin = {.server = server(), .is_backup = true, .backup = data_path.backup}};
    if (const std::optional<TablePath> path = TablePath::split(data_path.real, data_path.storage)) {
        located.table.name = path->table_name();
        // A backup of a cluster may keep what its replicas or shards share further up.
        const std::string file = "/metadata" + path->table.substr(path->table.find('/')) + ".sql";
        for (std::string root = path->disk_root;
             is_within(root, data_path.backup->root()) && located.table.definition_file.path.empty();
             root = parent_path(root))
            if (data_path.storage.exists(root + file))
                located.table.definition_file = {root + file, data_path.storage};
    }
    return located;
}

LocatedTable TableRegister::identify(const ResolvedPath& data_path) {
    if (data_path.backup)
        return identify_in_backup(data_path);
    const bool is_archived = data_path.storage.traits().is_backup;
    const Storage metadata = is_archived ? data_path.storage : Storage();
    const std::optional<TablePath> real = TablePath::split(data_path.real, data_path.storage);
    const std::optional<TablePath> given = is_archived ? std::nullopt : TablePath::split(data_path.as_given, {});
    LocatedTable located{.table = {.name = base_name(data_path.real), .is_snapshot = is_archived}};
    const auto place = [&](const TablePath& path, const std::string& root, const DeclaredTable* declared) {
        located.table.name = path.table_name();
        located.table.is_snapshot |= !path.freeze.empty();
        located.origin.freeze = path.freeze;
        if (declared != nullptr)
            declare(located.table, *declared);
        if (declared != nullptr && declared->is_from_backup && !data_path.holds("format_version.txt") &&
            !metadata.exists(root + "/store"))
            note_lost_backup_index(located, root);
        else if (!is_archived && (is_directory(root + "/metadata") || path_exists(root + "/status")))
            located.table.data_root = resolved_path(root);
        if (real && !located.table.data_root.empty() && (declared == nullptr || declared->path == real->table))
            located.origin.table_path = real->table;
        if (real && declared != nullptr && !located.table.data_root.empty())
            if (const std::optional<CopiedLink> copy = CopiedLink::at(data_path.real, *declared))
                copy->mark(located);
        located.origin.server = server(located.table.data_root);
        return located;
    };
    for (const std::optional<TablePath>& path : {real, given})
        for (const std::string& root : path ? possible_roots(*path, data_path.storage) : std::vector<std::string>())
            if (const DeclaredTable* declared = catalog_.find(root, path->table, metadata))
                return place(*path, root, declared);
    for (const std::optional<TablePath>& path : {given, real})
        if (path && (path->has_uuid() || !path->freeze.empty() || metadata.exists(path->disk_root + "/metadata")))
            return place(*path, path->disk_root, nullptr);
    located.origin.server = server();
    return located;
}

LocatedTable& TableRegister::at(const ResolvedPath& path, const std::string& projection) {
    const bool is_detached = base_name(path.real) == detached_directory;
    LocatedTable located = identify(is_detached ? path.parent() : path);
    located.table.directory = path.real;
    located.table.is_detached = is_detached;
    located.table.projection = projection;
    located.table.data_paths = {{.directory = path.real, .storage = path.storage}};
    return add(std::move(located));
}

LocatedTable& TableRegister::at(const ToolBackupTable& listed, const std::string& projection) {
    LocatedTable located{.table = {.name = listed.name,
                                   .directory = listed.directory,
                                   .definition_file = listed.definition,
                                   .is_snapshot = true,
                                   .projection = projection},
                         .origin = {.server = server(), .is_backup = true, .why_unavailable = listed.fault}};
    for (const ToolBackupTable::Disk& disk : listed.disks)
        located.table.data_paths.push_back({disk.name, disk.directory, disk.storage});
    if (listed.fault && listed.fault->kind == ErrorKind::damaged)
        located.origin.damage.push_back(*listed.fault);
    if (listed.fault)
        located.table.unknowns.push_back({Fact::all_parts, *listed.fault});
    std::ranges::copy(listed.lost_archives, std::back_inserter(located.origin.damage));
    for (const std::string& commands : listed.mutations)
        note_unfinished_mutation(located.origin, commands, listed.definition.path);
    if (!listed.mutations.empty())
        located.table.unknowns.push_back(
            {Fact::pending_changes, Error::refused("mutations were unfinished when this backup was made",
                                                   "restore it on a server, which finishes them")
                                        .in(listed.definition.path)});
    return add(std::move(located));
}

LocatedTable& TableRegister::bare_backup(const std::string& root) {
    return add({.table = {.name = base_name(root), .directory = root, .is_whole = true, .is_snapshot = true},
                .origin = {.server = server(), .is_backup = true, .is_whole_backup = true}});
}

std::string TableRegister::key_of(const LocatedTable& located) {
    const auto& [table, origin] = located;
    const bool is_on_disks = !origin.table_path.empty() && !table.is_detached;
    return (is_on_disks ? table.data_root + '/' + origin.freeze + origin.table_path : table.directory) + '\0' +
           table.projection;
}

LocatedTable& TableRegister::add(LocatedTable located) {
    const auto [known, is_new] = positions_.try_emplace(key_of(located), tables_.size());
    if (is_new)
        return tables_.emplace_back(std::move(located));
    std::vector<DataPath>& data_paths = tables_[known->second].table.data_paths;
    for (DataPath& data_path : located.table.data_paths)
        if (std::ranges::find(data_paths, data_path.directory, &DataPath::directory) == data_paths.end())
            data_paths.push_back(std::move(data_path));
    return tables_[known->second];
}

void TableRegister::sort_from(size_t first) {
    std::stable_sort(tables_.begin() + static_cast<ptrdiff_t>(first), tables_.end(),
                     [](const LocatedTable& a, const LocatedTable& b) { return a.table.name < b.table.name; });
    for (size_t i = first; i < tables_.size(); ++i)
        positions_[key_of(tables_[i])] = i;
}

} // namespace parts
