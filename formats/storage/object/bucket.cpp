#include "formats/storage/object/bucket.h"

#include "formats/base/quoting.h"

#include <algorithm>

namespace parts {
namespace {

/// Deeper than any disk's tree, and an end to a loop of links.
constexpr int max_walk_depth = 16;

/// "a/b/c" gives "c", "b/c" and "a/b/c". None leads outside the directory that it is joined to.
std::vector<std::string_view> path_endings(std::string_view path) {
    std::vector<std::string_view> endings;
    while (path.ends_with('/'))
        path.remove_suffix(1);
    for (size_t end = path.size(); end > 0 && endings.size() < max_walk_depth;) {
        const size_t start = path.rfind('/', end - 1) + 1;
        if (!is_plain_file_name(path.substr(start, end - start)))
            break;
        endings.push_back(path.substr(start));
        end = start - std::min<size_t>(start, 1);
    }
    return endings;
}

bool visit_files_to_depth(const Storage& storage, const std::string& directory, int depth,
                          const std::function<bool(const std::string&)>& visit) {
    return depth == 0 || std::ranges::all_of(storage.list(directory), [&](const DirectoryEntry& entry) {
               const std::string path = directory + '/' + entry.name;
               return entry.is_directory ? visit_files_to_depth(storage, path, depth - 1, visit) : visit(path);
           });
}

} // namespace

Bucket::Bucket(std::string disk, std::string place, std::string_view key_prefix)
    : disk_(std::move(disk)), place_(std::move(place)), directory_(place_) {
    for (const std::string_view ending : path_endings(key_prefix))
        if (const std::string path = place_ + '/' + std::string(ending); !place_.empty() && is_directory(path))
            directory_ = path;
}

std::optional<std::string> Bucket::find(std::string_view key) const {
    if (place_.empty())
        return std::nullopt;
    // Keys end in random letters, so a match of their ending is no accident. Most are `<3 letters>/<29 letters>`.
    std::vector<std::string_view> endings = path_endings(key);
    if (endings.size() > 1)
        std::swap(endings[0], endings[1]);
    // A whole key may have the prefix of another replica.
    for (const std::string* top : {&directory_, &place_})
        for (const std::string_view ending : endings)
            if (std::string path = *top + '/' + std::string(ending); Storage().file_size(path))
                return path;
    return std::nullopt;
}

Error Bucket::why_unavailable() const {
    const std::string disk = disk_.empty() ? "an object storage disk" : "the object storage disk " + quote(disk_);
    return Error::refused(
        disk + " is unavailable: " +
            (place_.empty() ? "nothing says where its bucket is" : "none of its objects is in " + place_),
        "mount or sync the bucket, and give its directory with --disk " + (disk_.empty() ? "NAME" : disk_) + "=PATH");
}

bool visit_files(const Storage& storage, const std::string& directory,
                 const std::function<bool(const std::string&)>& visit) {
    return visit_files_to_depth(storage, directory, max_walk_depth, visit);
}

} // namespace parts
