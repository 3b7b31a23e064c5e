#include "lib/table/unseen_changes.h"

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

bool only_changes_rows(const Mutation& mutation) try {
    const std::string commands = mutation.read_commands();
    return std::ranges::none_of(std::array{"RENAME COLUMN", "DROP ", "MODIFY COLUMN", "READ COLUMN"},
                                [&](const char* words) { return commands.find(words) != std::string::npos; }) ||
           commands.find("CLEAR ") != std::string::npos;
} catch (const Error&) {
    return false; // Whoever applies it reports this.
}

/// The table that a FREEZE copy came from, on the disks in reach.
FoundTable live_table(const FoundTable& frozen, const TableOrigin& origin) {
    FoundTable live;
    ServerView& server = *origin.server;
    for (const std::string& name : server.disk_names()) {
        const Disk& disk = server.disk(name);
        const std::string directory = disk.root + '/' + origin.table_path;
        if (!disk.out_of_reach && is_directory(directory) &&
            std::ranges::find(live.homes, directory, &TableHome::directory) == live.homes.end())
            live.homes.push_back({name, directory, disk.storage});
    }
    // A disk that no configuration names shows itself by the copy that lies on it.
    for (const TableHome& home : frozen.homes) {
        const size_t length = origin.freeze.size() + origin.table_path.size();
        const std::string directory = home.directory.substr(0, home.directory.size() - length) + origin.table_path;
        if (is_directory(directory) &&
            std::ranges::find(live.homes, directory, &TableHome::directory) == live.homes.end())
            live.homes.push_back({home.disk, directory, home.storage});
    }
    if (std::optional<Error> failure = list_table(live, {}))
        live.homes.clear();
    return live;
}

/// What changed rows after the FREEZE is no part of the copy. What changed columns still stands between its parts and
/// today's definition.
void adopt_live_changes(TableSnapshot& table, FoundTable live) {
    auto frozen_at = std::filesystem::file_time_type::min();
    for (const TableHome& home : table.homes)
        frozen_at = std::max(frozen_at, written_at(home.directory));
    int64_t last_frozen = 0;
    for (const FoundPart& part : table.parts)
        last_frozen = std::max({last_frozen, part.place.name.max_block, part.place.name.mutation});
    const auto came_first = [&](int64_t number, const std::string& path) {
        return number <= last_frozen || written_at(path) <= frozen_at;
    };
    for (Mutation& mutation : live.mutations)
        if (came_first(mutation.number, mutation.file.path) ||
            (!table.has_given_definition && !only_changes_rows(mutation)))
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

void account_for_changes_elsewhere(TableSnapshot& table, const TableOrigin& origin) {
    const TableDefinition* definition = table.definition.get();
    const bool is_replicated = definition != nullptr && definition->engine.replicated;
    if (origin.is_backup) {
        if (is_replicated && !table.mutations.empty()) {
            // Their files are numbered by Keeper, and not by block.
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
    if (is_replicated)
        record_unseen_changes(table, "the mutations of a " + definition->engine.name + " table are kept in Keeper",
                              "see system.mutations on the server for unfinished ones");
    if (origin.freeze.empty())
        return;
    FoundTable live = origin.table_path.empty() ? FoundTable() : live_table(table, origin);
    if (!live.homes.empty())
        adopt_live_changes(table, std::move(live));
    else if (!is_replicated)
        record_unseen_changes(table, "FREEZE leaves out mutations and patch parts, and the live table is out of sight",
                              "give the copy in the server's data root");
}

} // namespace parts
