#include "lib/install/live_table.h"

#include "formats/base/quoting.h"
#include "formats/storage/file_system.h"
#include "lib/install/file_tree.h"
#include "lib/table/table_directory.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

std::string path_in(const std::string& area, const TableName& name) {
    return area + '/' + escape_for_file_name(name.database) + '/' + escape_for_file_name(name.name);
}

bool is_in_backup(const FoundTable& table) {
    return std::ranges::any_of(table.data_paths,
                               [](const DataPath& data_path) { return data_path.storage.traits().is_backup; });
}

} // namespace

std::optional<TableName> live_name(const FoundTable& table) {
    if (table.data_root.empty() || table.is_dropped || is_in_backup(table))
        return std::nullopt;
    // Either name may have dots.
    for (size_t dot = table.name.find('.'); dot != std::string::npos; dot = table.name.find('.', dot + 1)) {
        const TableName name{table.name.substr(0, dot), table.name.substr(dot + 1)};
        if (path_exists(path_in(table.data_root + "/data", name)) ||
            path_exists(path_in(table.data_root + "/metadata", name) + ".sql"))
            return name;
    }
    return std::nullopt;
}

std::string live_directory(const TableSnapshot& table) {
    if (const std::optional<TableName> name = live_name(table))
        return path_in(real_path(table.data_root) + "/data", *name);
    const std::string directory = table.is_detached ? parent_path(table.directory) : table.directory;
    const bool is_own = !table.is_snapshot && !table.is_dropped && !is_in_backup(table) && !directory.empty() &&
                        (path_exists(directory + "/format_version.txt") || path_exists(directory + "/detached"));
    return is_own ? real_path(directory) : "";
}

void require_changeable(const TableSnapshot& table) {
    if (table.is_snapshot || table.is_detached || is_in_backup(table) || !table.projection.empty())
        throw Error::refused(
            "only a table's own directory can be changed, and not a backup, a FREEZE copy or detached/",
            "write to --output DIR, and name the table with parts install DIR --into TABLE")
            .in(table.directory);
    if (table.is_dropped)
        throw Error::refused("this table has been dropped", "run UNDROP TABLE first").in(table.directory);
    table.require(Fact::all_parts);
    table.require(Fact::server_state);
    const std::vector<std::string> directories = mounted_directories(table);
    if (directories.empty())
        throw Error::refused("the table has no directory on this machine's file system").in(table.directory);
    if (struct stat owner{}; !table.data_root.empty() && geteuid() != 0 &&
                             stat(directories.front().c_str(), &owner) == 0 && owner.st_uid != geteuid())
        throw Error::refused("the table belongs to another user, whose server could not remove this user's files",
                             "run as that user, or as root")
            .in(directories.front());
}

TableSnapshot list_again(TableSnapshot table) {
    table.is_whole = true;
    if (std::optional<Error> failure = list_table(table, {}))
        throw std::move(*failure);
    return table;
}

std::vector<std::string> local_directories(const FoundTable& table) {
    std::vector<std::string> directories;
    for (const DataPath& data_path : table.data_paths)
        if (data_path.storage.is_local())
            directories.push_back(data_path.directory);
    return directories;
}

std::vector<std::string> mounted_directories(const FoundTable& table) {
    std::vector<std::string> directories = local_directories(table);
    for (const DataPath& data_path : table.data_paths)
        if (!data_path.storage.is_local() && data_path.storage.traits().has_local_directories)
            directories.push_back(data_path.directory);
    return directories;
}

std::string choose_directory(const FoundTable& table, std::span<const PartPlace> sources,
                             const std::function<uint64_t(const std::string&)>& bytes_on) {
    const std::string move_first = "move the partition to a local disk with ALTER TABLE ... MOVE PARTITION";
    for (const PartPlace& source : sources)
        if (source.storage.traits().is_encrypted)
            throw Error::refused("the part is encrypted, and the new one would be in the clear", move_first)
                .in(source.directory);
    std::vector<DataPath> candidates = table.data_paths;
    std::erase_if(candidates, [&](const DataPath& data_path) {
        const auto lies_here = [&](const PartPlace& source) {
            return is_within(source.directory, data_path.directory);
        };
        return !data_path.storage.is_local() || (!sources.empty() && std::ranges::none_of(sources, lies_here));
    });
    if (candidates.empty())
        throw Error::refused("the sources are on object storage, which parts does not write to", move_first)
            .in(table.directory);
    if (!sources.empty())
        std::ranges::reverse(candidates);
    uint64_t room = 0;
    for (const DataPath& data_path : candidates) {
        const uint64_t available = free_space(data_path.directory).value_or(UINT64_MAX);
        room = available - std::min(available, data_path.reserved_bytes);
        if (room >= bytes_on(data_path.directory))
            return data_path.directory;
    }
    const std::string& last = candidates.back().directory;
    throw Error::output(
        fmt::format("the new parts may need {}, and no disk that suits them has that much: {} is left here",
                    format_bytes(bytes_on(last)), format_bytes(room)),
        "free some space, or do less at a time with --partition")
        .in(last);
}

std::string free_detached_path(const FoundPart& part, std::string_view reason) {
    const std::string first = fmt::format("{}/detached/{}_{}", parent_path(part.place.directory), reason, part.entry);
    std::string path = first;
    std::error_code unknown;
    // A link that dangles takes a name too.
    for (int attempt = 1; std::filesystem::exists(std::filesystem::symlink_status(path, unknown)); ++attempt)
        path = first + "_try" + std::to_string(attempt);
    return path;
}

} // namespace parts
