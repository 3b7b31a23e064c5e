#include "lib/snapshot/open_snapshot.h"

#include "lib/snapshot/snapshot_file.h"
#include "lib/table/load_definition.h"

#include <algorithm>

namespace parts {
namespace {

/// Column data, which a compact part opens when it is loaded.
class LeftOutRows final : public ReadableFile {
public:
    LeftOutRows(std::string path, uint64_t size) : ReadableFile(std::move(path)), size_(size) {}

    [[nodiscard]] uint64_t size() const override { return size_; }
    void read(uint64_t /*offset*/, char* /*out*/, size_t /*count*/) const override {
        throw Error::refused("the snapshot lacks the rows", "plan on the table itself").in(path());
    }

private:
    uint64_t size_;
};

/// The members of one table, below a directory that is named for messages.
class SnapshotFiles final : public FileSystem {
public:
    SnapshotFiles(std::shared_ptr<const ReadableFile> snapshot, std::string directory,
                  std::vector<SnapshotMember> members)
        : snapshot_(std::move(snapshot)), directory_(std::move(directory)) {
        for (SnapshotMember& member : members) {
            const std::string path = member.path;
            members_[path] = std::move(member);
        }
    }

    [[nodiscard]] StorageTraits traits() const override { return {.is_backup = true, .has_local_directories = false}; }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override { return members_.kind_of(below(path)); }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return members_.list(below(directory));
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const SnapshotMember* member = members_.find_file(below(path));
        return member != nullptr ? std::optional(member->size) : std::nullopt;
    }

    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        const SnapshotMember* member = members_.find_file(below(path));
        if (member == nullptr)
            throw no_such_file(path);
        if (member->place == SnapshotMember::Place::in_contents)
            return file_in_memory(path, member->bytes);
        if (member->place == SnapshotMember::Place::in_body)
            return join_pieces(path, {{snapshot_, member->offset, member->size}});
        if (path.ends_with(".bin"))
            return std::make_shared<const LeftOutRows>(path, member->size);
        throw Error::refused(path.ends_with(".packed")
                                 ? "the snapshot lacks these statistics, whose form is not known"
                                 : "the snapshot was taken without --text-indexes, and lacks their tokens",
                             "plan on the table itself")
            .in(path);
    }

private:
    [[nodiscard]] std::string_view below(const std::string& path) const { return path_below(path, directory_); }

    std::shared_ptr<const ReadableFile> snapshot_;
    std::string directory_;
    FileTree<SnapshotMember> members_;
};

/// All but the definition.
TableSnapshot table_of(SnapshotTable stored, const std::shared_ptr<const ReadableFile>& file) {
    TableSnapshot table{{.name = stored.name.text(), .directory = file->path() + '/' + stored.name.text()}};
    table.is_whole = true;
    table.definition_file = stored_text(table.directory + ".sql", stored.definition);
    const Storage storage(std::make_shared<const SnapshotFiles>(file, table.directory, std::move(stored.members)));
    for (const std::string& entry : stored.parts) {
        const std::optional<PartName> name = PartName::parse(entry);
        const std::optional<PartName> with_dates = name ? name : PartName::parse(entry, 0);
        if (!with_dates)
            throw Error::damaged("the snapshot lists " + entry + ", which is no part", "take a new snapshot")
                .in(file->path());
        table.parts.push_back({.entry = entry,
                               .place = {table.directory + '/' + entry, *with_dates, storage},
                               .selected = !with_dates->is_patch()});
    }
    for (const uint64_t number : stored.mutations)
        table.mutations.push_back(
            {static_cast<int64_t>(number), {table.directory + '/' + mutation_file_name(number), storage}});
    for (const std::string& cause : stored.incomplete)
        table.unknowns.push_back({Fact::pending_changes, Error::refused(cause)});
    return table;
}

} // namespace

ServerTables open_snapshot(const std::string& path, const OpenOptions& options) {
    const auto file = std::make_shared<const InputFile>(path);
    SnapshotContents contents = read_snapshot_contents(*file);
    BindOptions bind = options.bind;
    bind.server_defaults = contents.merge_tree_defaults;
    if (bind.context.timezone.empty())
        bind.context.timezone = contents.timezone;
    ServerTables server{.is_whole_server = true,
                        .has_rows = false,
                        .context = bind.context,
                        .merge_tree_defaults = bind.server_defaults};
    const bool has_one_table = std::ranges::count(contents.tables, true, &SnapshotTable::has_parts) == 1;
    for (SnapshotTable& stored : contents.tables) {
        const bool has_parts = stored.has_parts;
        ServerTable& listed = server.tables.emplace_back(ServerTable{stored.name});
        const TableSnapshot table = table_of(std::move(stored), file);
        listed.definition_file = table.definition_file;
        if (!has_parts)
            continue;
        listed.open = [table, bind] {
            TableSnapshot opened = table;
            opened.context = bind.context;
            opened.definition = load_definition(table, table.definition_file, bind);
            return opened;
        };
        if (has_one_table)
            server.only = server.tables.size() - 1;
    }
    return server;
}

} // namespace parts
