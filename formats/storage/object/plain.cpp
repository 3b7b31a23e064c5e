#include "formats/storage/object/plain.h"

#include "formats/base/workers.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

constexpr std::string_view rewritable_index = "__meta";
constexpr std::string_view rewritable_top = "__root";

class PlainFiles : public ObjectFiles {
public:
    using ObjectFiles::ObjectFiles;

    [[nodiscard]] StorageTraits traits() const override {
        return {.is_in_bucket = true, .has_local_directories = false};
    }
    [[nodiscard]] EntryKind kind_of(const std::string& path) const override { return Storage().files().kind_of(path); }
    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        return list_directory(directory);
    }
    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        return Storage().file_size(path);
    }
    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        return Storage().open(path);
    }
};

class RewritableFiles final : public PlainFiles {
public:
    explicit RewritableFiles(Bucket place) : PlainFiles(std::move(place)) {
        const std::string index = top() + '/' + std::string(rewritable_index);
        const std::vector<DirectoryEntry> entries = list_directory(index);
        std::vector<std::string> paths(entries.size());
        parallel_for(entries.size(), [&](size_t i) {
            if (const std::string file = index + '/' + entries[i].name + "/prefix.path"; Storage().exists(file))
                paths[i] = parse_path(file);
        });
        for (size_t i = 0; i < entries.size(); ++i)
            if (!paths[i].empty())
                directories_.emplace(paths[i] + '/', entries[i].name);
    }

    [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
        if (directories_.kind_of(path_below(path, top())) == EntryKind::directory)
            return EntryKind::directory;
        return file_size(path) ? EntryKind::file : EntryKind::missing;
    }

    [[nodiscard]] std::vector<DirectoryEntry> list(const std::string& directory) const override {
        std::vector<DirectoryEntry> entries = directories_.list(path_below(directory, top()));
        // A bucket has no empty directories.
        if (const auto objects = objects_of(directory); objects && Storage().is_directory(*objects))
            std::ranges::move(list_directory(*objects), std::back_inserter(entries));
        std::ranges::sort(entries, {}, &DirectoryEntry::name);
        return entries;
    }

    [[nodiscard]] std::optional<uint64_t> file_size(const std::string& path) const override {
        const auto objects = objects_of(parent_path(path));
        return objects ? Storage().file_size(*objects + '/' + base_name(path)) : std::nullopt;
    }

    [[nodiscard]] std::shared_ptr<const ReadableFile> open(const std::string& path) const override {
        const std::optional<uint64_t> size = file_size(path);
        if (!size)
            throw no_such_file(path);
        return join_pieces(path, {{Storage().open(*objects_of(parent_path(path)) + '/' + base_name(path)), 0, *size}});
    }

    [[nodiscard]] BlobCount unreferenced_blobs() const override {
        std::set<std::string_view> referenced{rewritable_index, rewritable_top};
        for (const auto& [path, name] : directories_)
            referenced.insert(name);
        BlobCount count;
        for (const DirectoryEntry& entry : list_directory(top()))
            if (entry.is_directory && !referenced.contains(entry.name))
                visit_files({}, top() + '/' + entry.name, [&](const std::string& path) {
                    count = {count.blobs + 1, count.bytes + Storage().file_size(path).value_or(0)};
                    return true;
                });
        return count;
    }

private:
    [[nodiscard]] const std::string& top() const { return bucket().directory(); }

    /// A directory whose path is lost may be any table's part, so nothing of the disk is then known.
    static std::string parse_path(const std::string& file) {
        std::string path = read_stored_file(file);
        if (path.ends_with('/'))
            path.pop_back();
        if (path.find('\n') != std::string::npos || !is_plain_relative_path(path))
            throw Error::refused("the file does not hold just a directory's path",
                                 "if this is a copy of the bucket, sync it again")
                .in(file);
        return path;
    }

    /// The local directory with the files of `directory`.
    [[nodiscard]] std::optional<std::string> objects_of(const std::string& directory) const {
        if (directory == top())
            return top() + '/' + std::string(rewritable_top);
        const std::string* name = directories_.find_file(std::string(path_below(directory, top())) + '/');
        return name != nullptr ? std::optional(top() + '/' + *name) : std::nullopt;
    }

    FileTree<std::string> directories_;
};

} // namespace

std::shared_ptr<const ObjectFiles> open_plain(Bucket bucket) {
    if (!is_directory(bucket.directory()))
        throw bucket.why_unavailable();
    return std::make_shared<const PlainFiles>(std::move(bucket));
}

std::shared_ptr<const ObjectFiles> open_rewritable(Bucket bucket) {
    if (bucket.directory().empty() || !is_rewritable_disk(bucket.directory()))
        throw bucket.why_unavailable();
    return std::make_shared<const RewritableFiles>(std::move(bucket));
}

bool is_rewritable_disk(const std::string& directory) {
    return is_directory(directory + '/' + std::string(rewritable_index));
}

} // namespace parts
