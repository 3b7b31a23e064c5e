#include "lib/table/storage_check.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/base/workers.h"
#include "lib/table/metadata_check.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

void add_by_kind(StorageFindings& outcome, const Error& error) {
    (error.kind == ErrorKind::damaged ? outcome.damage : outcome.not_checked).push_back(error);
}

/// Verifies the entries of one backup's list.
class BackupCheck {
public:
    /// `members` are the positions of the backup's own tables.
    BackupCheck(std::span<const TableSnapshot> tables, const std::vector<size_t>& members, bool reads_content)
        : backup_(*tables[members.front()].origin->backup), first_(members.front()), reads_content_(reads_content) {
        for (const size_t i : members) {
            is_whole_ |= tables[i].origin->is_whole_backup;
            if (tables[i].is_whole)
                owners_[tables[i].directory] = owners_[tables[i].definition_file.path] = i;
            for (const FoundPart& part : tables[i].parts)
                if (part.selected || (tables[i].is_whole && part.state == PartState::active))
                    checked_parts_.insert(part.place.directory);
        }
    }

    void run(std::vector<StorageFindings>& per_table) const {
        struct Entry {
            std::string path;
            const BackupIndex::File* file;
            size_t table;
            std::optional<Error> fault;
        };
        std::vector<Entry> entries;
        for (const auto& [name, file] : backup_.index().files) {
            std::string path = backup_.root() + '/' + name;
            const std::optional<size_t> owner = owner_of(path);
            if ((owner || is_whole_) && !is_left_to_part(path))
                entries.push_back({std::move(path), &file, owner.value_or(first_)});
        }
        parallel_for(entries.size(), [&](size_t i) {
            try {
                verify(*entries[i].file, entries[i].path);
            } catch (const Error& error) {
                entries[i].fault = error;
            }
        });
        for (const Entry& entry : entries)
            if (entry.fault)
                add_by_kind(per_table[entry.table], *entry.fault);
        for (const Error& fault : backup_.index().nameless_entries)
            per_table[first_].damage.push_back(fault.in(backup_.root() + '/' + std::string(backup_index_file)));
    }

private:
    [[nodiscard]] std::optional<size_t> owner_of(std::string path) const {
        for (; path.size() > backup_.root().size(); path = parent_path(path))
            if (const auto owner = owners_.find(path); owner != owners_.end())
                return owner->second;
        return std::nullopt;
    }

    [[nodiscard]] bool is_in_checked_part(const std::string& path) const {
        const std::string directory = parent_path(path);
        return checked_parts_.contains(directory.ends_with(projection_suffix) ? parent_path(directory) : directory);
    }

    /// Its checksum here is a copy of the one in checksums.txt, so the data need not be read twice. The part's check
    /// cannot tell that a file is absent which it would not miss, so sizes are still compared.
    [[nodiscard]] bool is_left_to_part(const std::string& path) const {
        return is_in_checked_part(path) && !is_unlisted_by_design(base_name(path)) &&
               try_or([&] { return backup_.file_size(path).has_value(); }, false);
    }

    void verify(const BackupIndex::File& file, const std::string& path) const {
        backup_.verify_size(file, path);
        if (!reads_content_ || file.size == 0 || backup_.has_listed_checksum(file, path) || has_key_checksums(path))
            return;
        if (may_be_on_objects(path))
            throw Error::refused("the content, since the checksum of a file from object storage may be that of its key",
                                 "RESTORE the table on a server to try it")
                .in(path);
        throw Error::damaged("the content does not match its checksum in the backup's list",
                             "copy the backup again, or use another")
            .in(path);
    }

    /// For a part from object storage, BACKUP hashes the blobs' keys rather than read them. Its checksums.txt shows
    /// that: the part's own check finds damage to that file.
    [[nodiscard]] bool has_key_checksums(const std::string& path) const {
        const std::string list = parent_path(path) + "/checksums.txt";
        const BackupIndex::File* file = backup_.index().files.find_file(path_below(list, backup_.root()));
        return file != nullptr && is_in_checked_part(path) && !backup_.has_listed_checksum(*file, list);
    }

    /// For the data of another engine, in `data/<database>/<table>/`.
    [[nodiscard]] bool may_be_on_objects(const std::string& path) const {
        const std::string table = parent_path(path);
        const std::string data = parent_path(parent_path(table));
        const std::string definition = parent_path(data) + "/metadata" + table.substr(data.size()) + ".sql";
        if (base_name(data) != "data" || !backup_.file_size(definition))
            return false;
        const std::string text = backup_.read(definition);
        return text.find("storage_policy = ") != std::string::npos || text.find(" disk = ") != std::string::npos;
    }

    const Backup& backup_;
    size_t first_;
    bool reads_content_;
    bool is_whole_ = false;
    std::map<std::string, size_t> owners_;
    std::set<std::string> checked_parts_;
};

void check_twins(const FoundTable& table, StorageFindings& outcome) {
    for (const auto& [first, second] : table.parts_on_two_disks()) {
        const std::string cause = fmt::format("the part {} lies on two disks, here and in {}", second->entry,
                                              parent_path(first->place.directory));
        try {
            if (have_equal_checksums(*first, *second))
                outcome.notes.push_back(Error::damaged(cause + ", with the same content",
                                                       "none is needed: a server keeps one of them when it starts")
                                            .in(second->place.directory));
            else
                outcome.damage.push_back(
                    Error::damaged(cause + ", with different content",
                                   "move the wrong one into its detached/ before the server starts")
                        .in(second->place.directory));
        } catch (const Error& error) {
            outcome.not_checked.push_back(
                Error::refused(cause + ", and they cannot be compared: " + error.message(), {}));
        }
    }
}

/// A stub states its file's size, so only reading shows that the blob is there.
void check_blob_sizes(const FoundTable& table, StorageFindings& outcome) {
    std::vector<std::vector<Error>> faults(table.parts.size());
    parallel_for(table.parts.size(), [&](size_t i) {
        const PartPlace& place = table.parts[i].place;
        if (!table.parts[i].selected || !place.storage.traits().is_in_bucket)
            return;
        visit_files(place.storage, place.directory, [&](const std::string& path) {
            if (path.ends_with("/frozen_metadata.txt"))
                return true;
            try {
                char last = 0;
                if (const auto file = place.storage.open(path); file->size() != 0)
                    file->read(file->size() - 1, &last, 1);
                return true;
            } catch (const Error& error) {
                faults[i].push_back(error);
                return error.kind == ErrorKind::damaged;
            }
        });
    });
    for (const std::vector<Error>& of_part : faults)
        for (const Error& fault : of_part)
            add_by_kind(outcome, fault);
}

void check_unreferenced_blobs(const Disk& disk, StorageFindings& outcome) try {
    const BlobCount count = disk.objects->unreferenced_blobs();
    if (count.blobs != 0)
        outcome.notes.push_back(
            Error::damaged(fmt::format("nothing on the disk {} refers to {} ({}) in its bucket", quote(disk.name),
                                       counted(count.blobs, "blob"), format_bytes(count.bytes)),
                           "remove none unless no other server, replica or backup uses this bucket")
                .in(disk.objects->bucket().directory()));
} catch (const Error& error) {
    outcome.not_checked.push_back(Error::refused("unreferenced blobs, since " + error.cause, error.remedy));
}

} // namespace

std::vector<StorageFindings> check_storage(std::span<const TableSnapshot> tables, bool reads_content) {
    std::vector<StorageFindings> per_table(tables.size());
    std::map<std::string, std::vector<size_t>> backups;
    std::set<std::string> counted_buckets;
    for (size_t i = 0; i < tables.size(); ++i) {
        const TableOrigin& origin = *tables[i].origin;
        per_table[i].damage = origin.damage;
        check_twins(tables[i], per_table[i]);
        if (origin.backup)
            backups[origin.backup->root()].push_back(i);
        if (!reads_content)
            check_blob_sizes(tables[i], per_table[i]);
        // Counting goes through the whole disk, so one table's check does not do it.
        for (const Disk* disk : origin.disks)
            if (origin.is_whole_server && disk->objects &&
                counted_buckets.insert(disk->objects->bucket().directory()).second)
                check_unreferenced_blobs(*disk, per_table[i]);
    }
    for (const auto& [root, members] : backups)
        BackupCheck(tables, members, reads_content).run(per_table);
    check_metadata(tables, per_table);
    return per_table;
}

} // namespace parts
