#include "lib/table/table_directory.h"

#include "formats/base/text_scanner.h"
#include "formats/base/try_or.h"
#include "lib/table/coverage.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <tuple>

namespace parts {
namespace {

/// Names are in the clear even where files are not, and are tried in both versions.
int stated_format_version(const std::string& directory, const Storage& storage) {
    const std::string path = directory + "/format_version.txt";
    return try_or([&] { return storage.exists(path) && storage.read(path).starts_with('0'); }, false) ? 0 : 1;
}

/// In detached/, a part with a prefix may be damaged or unfinished, so it covers nothing.
void mark_covered(std::vector<FoundPart>& found) {
    std::vector<PartName> names;
    std::vector<FoundPart*> owners;
    for (const bool with_prefix : {false, true}) {
        for (FoundPart& part : found) {
            if (part.state == PartState::active && part.reason.empty() != with_prefix) {
                names.push_back(part.place.name);
                owners.push_back(&part);
            }
        }
        const std::vector<size_t> covering = find_covering(names);
        for (size_t i = 0; i < owners.size(); ++i) {
            if (covering[i] != i && owners[covering[i]]->reason.empty()) {
                owners[i]->state = PartState::covered;
                owners[i]->covered_by = owners[covering[i]]->entry;
            }
        }
        if (std::ranges::all_of(found, [](const FoundPart& part) { return part.reason.empty(); }))
            break;
    }
}

/// A server reads no further than the suffix, and so takes `mutation_2.txt.bak` for a mutation too.
void add_mutation(std::string_view name, const std::string& path, const Storage& storage, FoundTable& table) {
    const size_t suffix = name.find(".txt");
    const auto number =
        suffix == std::string_view::npos ? std::nullopt : parse_decimal<int64_t>(name.substr(0, suffix));
    if (number && (table.mutations.empty() || table.mutations.back().number != *number))
        table.mutations.push_back({*number, {path, storage}});
}

void add_detached_parts(FoundTable& table, const DataPath& data_path, int format_version) {
    const std::string directory = data_path.directory + '/' + std::string(detached_directory);
    if (!data_path.storage.is_directory(directory))
        return;
    for (DirectoryEntry& entry : data_path.storage.list(directory))
        if (entry.is_directory)
            table.parts.emplace_back(name_part(directory, std::move(entry.name), data_path.storage, format_version))
                .state = PartState::detached;
}

void list_data_path(FoundTable& table, const DataPath& data_path) {
    constexpr std::string_view mutation_prefix = "mutation_";
    const Storage& storage = data_path.storage;
    const int version =
        stated_format_version(table.is_detached ? parent_path(data_path.directory) : data_path.directory, storage);
    std::string dangling_part;
    for (const DirectoryEntry& entry : storage.list(data_path.directory)) {
        const std::string path = data_path.directory + '/' + entry.name;
        if (!entry.is_directory) {
            if (entry.name.starts_with(mutation_prefix))
                add_mutation(std::string_view(entry.name).substr(mutation_prefix.size()), path, storage, table);
            else if (std::error_code unknown; PartName::parse(entry.name) && std::filesystem::is_symlink(path, unknown))
                dangling_part = path;
        } else if (entry.name == "mutations") {
            for (const DirectoryEntry& file : storage.list(path))
                add_mutation(file.name, path + '/' + file.name, storage, table);
        } else {
            FoundPart part = name_part(data_path.directory, entry.name, storage, version);
            if (!table.is_detached && is_temporary_part_name(entry.name))
                part.state = PartState::temporary;
            else if (!part.has_name || (!table.is_detached && entry.name != part.place.name.to_string()))
                continue; // A server ignores it too.
            table.parts.push_back(std::move(part));
        }
    }
    if (table.is_whole && !table.is_detached)
        add_detached_parts(table, data_path, version);
    if (!dangling_part.empty())
        throw Error::unreadable("a part is a link that leads to no directory", "mount the disk that it leads to")
            .in(dangling_part);
}

/// A part that was named through a dangling link is the one of that name on any disk.
void select_named(FoundTable& table, const std::set<std::string>& named) {
    std::map<std::string, FoundPart*> listed;
    for (FoundPart& part : table.parts) {
        if (!named.empty() && part.state != PartState::detached) {
            listed.emplace(part.place.directory, &part);
            listed.emplace(part.entry, &part);
        }
    }
    std::vector<FoundPart> unlisted;
    for (const std::string& directory : named) {
        const auto data_path = std::ranges::find(table.data_paths, parent_path(directory), &DataPath::directory);
        const Storage storage = data_path != table.data_paths.end() ? data_path->storage : Storage();
        auto part = listed.find(directory);
        if (part == listed.end() && !storage.exists(directory))
            part = listed.find(base_name(directory));
        if (part != listed.end())
            part->second->selected = true;
        else
            unlisted.emplace_back(name_part(parent_path(directory), base_name(directory), storage)).selected = true;
    }
    std::ranges::move(unlisted, std::back_inserter(table.parts));
}

} // namespace

FoundPart name_part(const std::string& directory, std::string entry, const Storage& storage, int format_version) {
    FoundPart part{.place = {directory + '/' + entry, {.partition = "all"}, storage}, .has_name = false};
    for (const int version : {format_version, 1 - format_version}) {
        if (auto name = DetachedName::parse(entry, version)) {
            part.place.name = std::move(name->part);
            part.reason = std::move(name->reason);
            part.has_name = true;
            break;
        }
    }
    part.entry = std::move(entry);
    return part;
}

void sort_parts(std::vector<FoundPart>& found) {
    std::ranges::sort(found, [](const FoundPart& a, const FoundPart& b) {
        return std::tie(a.place.name, a.entry, a.place.directory) < std::tie(b.place.name, b.entry, b.place.directory);
    });
}

std::optional<Error> list_table(FoundTable& table, const std::set<std::string>& named) {
    table.parts.clear();
    table.mutations.clear();
    std::optional<Error> failure;
    for (const DataPath& data_path : table.data_paths) {
        const size_t first = table.parts.size();
        try {
            list_data_path(table, data_path);
        } catch (const Error& error) {
            failure = error;
        }
        for (FoundPart& part : std::span(table.parts).subspan(first))
            part.disk = data_path.disk;
    }
    mark_covered(table.parts);
    for (FoundPart& part : table.parts)
        part.selected = table.is_whole && part.state == PartState::active && !part.place.name.is_patch();
    select_named(table, named);
    sort_parts(table.parts);
    for (FoundPart& part : table.parts)
        if (part.selected && !table.projection.empty())
            part.place.directory += '/' + table.projection + std::string(projection_suffix);
    std::ranges::sort(table.mutations, {}, &Mutation::number);
    return failure;
}

} // namespace parts
