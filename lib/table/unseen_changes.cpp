#include "lib/table/unseen_changes.h"

#include "formats/base/try_or.h"
#include "lib/table/catalog.h"
#include "lib/table/table_directory.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

void record_unseen_changes(FoundTable& table, std::string cause, std::string remedy) {
    table.unknowns.push_back(
        {Fact::pending_changes, Error::refused(std::move(cause), std::move(remedy)).in(table.directory)});
}

/// The earliest possible time for a file that does not say.
std::filesystem::file_time_type written_at(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::last_write_time(path, ignored);
}

bool may_change_column_names(const Mutation& mutation) {
    const std::optional<std::string> commands =
        try_or([&] { return mutation.read_commands(); }, std::optional<std::string>());
    return !commands || commands->find("RENAME COLUMN ") != std::string::npos ||
           commands->find("DROP COLUMN ") != std::string::npos;
}

/// The table that a FREEZE copy came from, on the available disks.
FoundTable live_table(const FoundTable& frozen, const TableOrigin& origin) {
    FoundTable live;
    const auto add_data_path = [&](const std::string& disk, const std::string& disk_root, const Storage& storage) {
        const std::string directory = resolved_path(disk_root + '/' + origin.table_path);
        if (is_directory(directory) && std::ranges::count(live.data_paths, directory, &DataPath::directory) == 0)
            live.data_paths.push_back({disk, directory, storage});
    };
    for (const std::string& name : origin.server->disk_names())
        if (const Disk& disk = origin.server->disk(name); !disk.why_unavailable)
            add_data_path(name, disk.root, disk.storage);
    // A disk that no configuration names shows itself by the copy that lies on it.
    for (const DataPath& data_path : frozen.data_paths)
        if (const std::optional<TablePath> path = TablePath::split(data_path.directory, {});
            path && !path->freeze.empty())
            add_data_path(data_path.disk, path->disk_root, data_path.storage);
    if (list_table(live, {}).has_value())
        live.data_paths.clear();
    return live;
}

/// What changed rows after the FREEZE is no part of the copy. What renamed or dropped columns still stands between its
/// parts and today's definition.
void adopt_live_changes(TableSnapshot& table, FoundTable live) {
    auto frozen_at = std::filesystem::file_time_type::min();
    for (const DataPath& data_path : table.data_paths)
        frozen_at = std::max(frozen_at, written_at(data_path.directory));
    int64_t last_frozen = 0;
    for (const FoundPart& part : table.parts)
        last_frozen = std::max({last_frozen, part.place.name.max_block, part.place.name.mutation});
    const auto came_first = [&](int64_t number, const std::string& path) {
        return number <= last_frozen || written_at(path) <= frozen_at;
    };
    for (Mutation& mutation : live.mutations)
        if (came_first(mutation.number, mutation.file.path) ||
            (!table.has_given_definition && may_change_column_names(mutation)))
            table.mutations.push_back(std::move(mutation));
    std::set<std::string> frozen;
    for (const FoundPart& part : table.parts)
        frozen.insert(part.entry);
    for (FoundPart& part : live.parts)
        if (part.state == PartState::active && part.place.name.is_patch() && !frozen.contains(part.entry) &&
            came_first(part.place.name.data_version(), part.place.directory + "/checksums.txt"))
            table.parts.push_back(std::move(part));
    sort_parts(table.parts);
    std::ranges::sort(table.mutations, {}, &Mutation::number);
}

} // namespace

void note_unfinished_mutation(TableOrigin& origin, std::string_view commands, const std::string& path) {
    for (const std::string_view words : {"RENAME COLUMN ", "DROP COLUMN ", "CLEAR COLUMN "})
        if (commands.find(words) != std::string_view::npos)
            origin.unseen_column_change =
                Error::refused("a " + std::string(words) + "was unfinished when the backup was made, so its parts " +
                                   "may hold values that the table no longer shows",
                               "restore it on a server, which finishes the mutation")
                    .in(path);
}

void account_for_changes_elsewhere(TableSnapshot& table, TableOrigin& origin) {
    const TableDefinition* definition = table.definition.get();
    const bool is_replicated = definition != nullptr && definition->engine.replicated;
    if (origin.is_backup) {
        if (is_replicated && !table.mutations.empty()) {
            // Their files are numbered by Keeper, and not by block.
            for (const Mutation& mutation : table.mutations)
                note_unfinished_mutation(origin, try_or([&] { return mutation.read_commands(); }, std::string()),
                                         mutation.file.path);
            table.mutations.clear();
            record_unseen_changes(table, "mutations of this replicated table were unfinished when the backup was made",
                                  "restore it on a server, which finishes them");
        }
        if (definition != nullptr && definition->settings.enable_block_number_column &&
            definition->settings.enable_block_offset_column &&
            std::ranges::none_of(table.parts, [](const FoundPart& part) { return part.place.name.is_patch(); }))
            record_unseen_changes(table,
                                  "a backup leaves out patch parts, so it may lack a lightweight UPDATE or DELETE",
                                  "run ALTER TABLE ... APPLY PATCHES before a backup");
        return;
    }
    if (is_replicated) {
        // ATTACH TABLE ... AS REPLICATED leaves the files of finished mutations, and numbers the parts anew.
        table.mutations.clear();
        record_unseen_changes(table, "the mutations of a " + definition->engine.name + " table are kept in Keeper",
                              "see system.mutations on the server for unfinished ones");
    }
    if (origin.freeze.empty())
        return;
    FoundTable live = origin.table_path.empty() ? FoundTable() : live_table(table, origin);
    if (is_replicated)
        live.mutations.clear();
    if (!live.data_paths.empty())
        adopt_live_changes(table, std::move(live));
    else if (!is_replicated)
        record_unseen_changes(table, "FREEZE leaves out mutations and patch parts, and the live table is out of sight",
                              "give the copy in the server's data root");
}

} // namespace parts
