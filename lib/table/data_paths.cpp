#include "lib/table/data_paths.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "lib/table/table_directory.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t parts_to_guess_from = 5;

std::vector<std::string> sample_parts(const DataPath& data_path, const TableOrigin& origin) {
    std::vector<std::string> parts;
    for (const std::string& part : origin.named_parts)
        if (parent_path(part) == data_path.directory && parts.size() < parts_to_guess_from)
            parts.push_back(part);
    if (parts.empty() && data_path.storage.file_size(data_path.directory + "/format_version.txt") != 1)
        for (const DirectoryEntry& entry : data_path.storage.list(data_path.directory))
            if (parts.size() < parts_to_guess_from && name_part({}, entry.name, {}).has_name)
                parts.push_back(data_path.directory + '/' + entry.name);
    return parts;
}

void guess_storage(DataPath& data_path, const TableOrigin& origin) {
    const auto parts = try_or([&] { return sample_parts(data_path, origin); }, std::vector<std::string>());
    data_path.storage = origin.server->guess_storage(data_path.directory, parts, data_path.storage, data_path.disk);
}

bool may_be_directory(const Storage& storage, const std::string& path) {
    return try_or([&] { return storage.is_directory(path); }, true);
}

/// Mutations and patch parts lie on any one of a table's disks.
void record_unseen_disks(FoundTable& table, const Error& why, const std::string& disks) {
    table.unknowns.push_back({Fact::all_parts, why});
    table.unknowns.push_back(
        {Fact::pending_changes,
         Error::refused("mutations and patch parts may lie on " + disks, why.remedy).in(table.directory)});
}

void record_unseen_policy(FoundTable& table, const std::string& policy) {
    const std::string name = policy.empty() ? "its storage policy" : "the storage policy " + quote(policy);
    record_unseen_disks(table,
                        Error::refused("parts may lie on other disks of " + name + ", which are out of sight",
                                       "give the table in its data root, and the server's configuration with --config")
                            .in(table.directory),
                        "other disks of " + name);
}

/// The table's directory on a disk. A server makes one on each disk of the table, so where it is absent the disk is
/// unavailable, and not empty. A FREEZE copy has one only where it has parts.
std::optional<DataPath> data_path_on(const Disk& disk, const TableOrigin& origin) {
    if (disk.why_unavailable)
        throw Error(*disk.why_unavailable);
    const std::string directory = disk.root + '/' + origin.freeze + origin.table_path;
    if (may_be_directory(disk.storage, directory))
        return DataPath{disk.name, disk.objects ? directory : resolved_path(directory), disk.storage,
                        disk.reserved_bytes};
    const std::string area = origin.table_path.substr(0, origin.table_path.find('/'));
    if (!origin.freeze.empty() && may_be_directory(disk.storage, disk.root + '/' + area))
        return std::nullopt;
    throw Error::refused("the disk " + quote(disk.name) + " is unavailable: the table has no directory there",
                         "say where the disk is with --disk " + disk.name + "=PATH, or name parts one by one")
        .in(directory);
}

class DataPathFinder {
public:
    DataPathFinder(TableSnapshot& table, TableOrigin& origin)
        : table_(table), origin_(origin), server_(*origin.server) {}

    bool find() {
        if (const std::optional<Error>& fault = server_.config_fault(); fault && !table_.data_root.empty())
            record_unseen_disks(table_,
                                Error::refused("the server's configuration cannot be used, and may name other disks",
                                               "give a copy that can be used with --config")
                                    .in(fault->file),
                                "other disks");
        const TableSettings* settings = table_.definition ? &table_.definition->settings : nullptr;
        const auto names = settings != nullptr ? server_.disks_of(*settings, origin_.table_path) : std::nullopt;
        if (names == std::vector<std::string>{"default"} && !server_.config().disks.contains("default"))
            return name_default_disk();
        if (settings == nullptr && !definition_names_disks() && server_.config().policies.empty())
            return false;
        if (table_.data_root.empty() && !table_.is_snapshot)
            table_.unknowns.push_back(
                {Fact::server_state,
                 Error::refused("this table lies on a disk of its own, so a running server cannot be ruled out",
                                "give the table in its data root, or write to --output DIR")
                     .in(table_.directory)});
        const bool is_on_disks = !origin_.table_path.empty();
        std::erase_if(table_.data_paths, [](const DataPath& data_path) {
            return !may_be_directory(data_path.storage, data_path.directory);
        });
        if (is_on_disks)
            look_on(names.value_or(server_.disk_names()), names.has_value());
        const bool sees_policy = names && (is_on_disks || names->size() == 1);
        if (!sees_policy && (settings != nullptr || definition_names_disks()))
            record_unseen_policy(table_, settings != nullptr ? settings->storage_policy : "");
        if (table_.data_paths.empty() && !origin_.why_unavailable && table_.why_unknown(Fact::all_parts) != nullptr)
            origin_.why_unavailable = *table_.why_unknown(Fact::all_parts);
        if (!table_.data_paths.empty() && !is_data_path(table_.directory))
            table_.directory = table_.data_paths.front().directory;
        return is_on_disks;
    }

private:
    bool name_default_disk() {
        if (origin_.table_path.empty())
            return false;
        for (DataPath& data_path : table_.data_paths)
            data_path.disk = "default";
        for (FoundPart& part : table_.parts)
            part.disk = "default";
        return false;
    }

    /// For a definition that does not bind.
    [[nodiscard]] bool definition_names_disks() const {
        const StoredFile& file = table_.definition_file;
        return !file.path.empty() &&
               try_or([&] { return file.read(); }, std::string()).find("storage_policy") != std::string::npos;
    }

    [[nodiscard]] bool is_data_path(const std::string& directory) const {
        return std::ranges::find(table_.data_paths, directory, &DataPath::directory) != table_.data_paths.end();
    }

    /// Unless `are_its_own`, the disks are only those where the table might be.
    void look_on(const std::vector<std::string>& names, bool are_its_own) {
        std::vector<DataPath> seen = std::exchange(table_.data_paths, {});
        std::vector<std::pair<std::string, Error>> missed;
        for (const std::string& name : names) {
            try {
                add_data_path(server_.disk(name));
            } catch (const Error& error) {
                if (are_its_own)
                    missed.emplace_back(name, error);
            }
        }
        std::erase_if(seen, [&](const DataPath& data_path) { return is_data_path(data_path.directory); });
        if (seen.size() == 1 && !missed.empty() && missed.front().first == names.front()) {
            // The link in data/ leads to the first disk, also where nothing else says where that is.
            seen.front().disk = names.front();
            missed.erase(missed.begin());
        } else if (!seen.empty() && are_its_own && table_.data_paths.size() == names.size()) {
            // Each disk is accounted for, so the link leads to where one of them used to be.
            seen.clear();
        }
        table_.data_paths.insert(table_.data_paths.begin(), seen.begin(), seen.end());
        for (const auto& [name, error] : missed) {
            record_unseen_disks(table_, error, "the disk " + quote(name));
            if (!server_.config_file().empty() && !origin_.why_unavailable)
                origin_.why_unavailable = error;
        }
    }

    void add_data_path(const Disk& disk) {
        std::optional<DataPath> data_path = data_path_on(disk, origin_);
        if (!data_path || is_data_path(data_path->directory))
            return;
        if (!server_.config().disks.contains(disk.name))
            guess_storage(*data_path, origin_);
        if (disk.is_of_original)
            table_.unknowns.push_back(
                {Fact::server_state,
                 Error::refused("this data root is a copy, and its disk " + quote(disk.name) + " is the original's",
                                "say where the disk's copy is with --disk " + disk.name + "=PATH")
                     .in(disk.root)});
        origin_.disks.push_back(&disk);
        table_.data_paths.push_back(std::move(*data_path));
    }

    TableSnapshot& table_;
    TableOrigin& origin_;
    ServerView& server_;
};

} // namespace

void guess_storage_of_data_paths(FoundTable& table, const TableOrigin& origin) {
    if (!origin.backup)
        for (DataPath& data_path : table.data_paths)
            guess_storage(data_path, origin);
}

bool find_data_paths_on_disks(TableSnapshot& table, TableOrigin& origin) {
    return !origin.is_backup && !table.is_detached && DataPathFinder(table, origin).find();
}

} // namespace parts
