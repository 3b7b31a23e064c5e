#include "lib/inspect/ownerless.h"

#include "formats/base/try_or.h"
#include "formats/storage/file.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace parts {
namespace {

/// Unlike Catalog, this counts every file and every mention, of any engine and also half written, and throws for
/// whatever it cannot read.
class NamedDirectories {
public:
    explicit NamedDirectories(const std::string& root) : root_(root) {
        const std::vector<DirectoryEntry> databases = list_directory(root + "/metadata");
        if (databases.empty())
            throw Error::unreadable("it is empty").in(root + "/metadata");
        for (const DirectoryEntry& entry : databases)
            add_database(entry);
        if (is_directory(root + "/metadata_dropped"))
            add_definitions(root + "/metadata_dropped", {});
    }

    [[nodiscard]] bool names(const std::string& path) const { return paths_.contains(path); }

private:
    static std::string store_path_of(const std::string& uuid) { return "store/" + uuid.substr(0, 3) + '/' + uuid; }

    /// Returns the first.
    std::string add_uuids(const std::string& text) {
        static const re2::RE2 uuid_pattern("([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re2::RE2::Latin1);
        std::string first;
        re2::StringPiece rest(text);
        for (std::string uuid; re2::RE2::FindAndConsume(&rest, uuid_pattern, &uuid);) {
            paths_.insert(store_path_of(uuid));
            first = first.empty() ? uuid : first;
        }
        return first;
    }

    std::string read_definition(const std::string& file) {
        std::string text = read_stored_file(file);
        if (file.ends_with(".sql") && !text.starts_with("ATTACH ") && !text.starts_with("CREATE ") &&
            !file.starts_with(root_ + "/metadata_dropped/"))
            throw Error::damaged("it holds no definition").in(file);
        return text;
    }

    void add_database(const DirectoryEntry& entry) {
        const std::string path = root_ + "/metadata/" + entry.name;
        const std::string database = entry.name.substr(0, entry.name.find('.'));
        if (entry.is_directory) {
            paths_.insert(store_path_of(base_name(real_path(path))));
            add_definitions(path, database);
        } else if (entry.name != database) {
            const std::string uuid = add_uuids(read_definition(path));
            if (!uuid.empty())
                add_definitions(root_ + '/' + store_path_of(uuid), database);
        }
    }

    void add_definitions(const std::string& directory, const std::string& database) {
        for (const DirectoryEntry& entry : list_directory(directory)) {
            paths_.insert("data/" + database + '/' + entry.name.substr(0, entry.name.find('.')));
            add_uuids(entry.name + ' ' + (entry.is_directory ? "" : read_definition(directory + '/' + entry.name)));
        }
    }

    std::string root_;
    std::set<std::string> paths_; ///< Below a disk's root.
};

std::vector<std::string> real_subdirectories(const std::string& directory) {
    std::vector<std::string> paths;
    std::error_code ignored;
    if (is_directory(directory))
        for (const DirectoryEntry& entry : list_directory(directory))
            if (entry.is_directory && !std::filesystem::is_symlink(directory + '/' + entry.name, ignored))
                paths.push_back(directory + '/' + entry.name);
    return paths;
}

bool holds_definitions(const std::string& directory) {
    return std::ranges::any_of(list_directory(directory),
                               [](const DirectoryEntry& entry) { return entry.name.ends_with(".sql"); });
}

std::vector<std::string> find_ownerless(const std::string& data_root, const std::vector<std::string>& disk_roots) {
    const NamedDirectories named(data_root);
    std::vector<std::string> found;
    for (const std::string& disk : disk_roots) {
        for (const char* area : {"/store", "/data"}) {
            for (const std::string& parent : real_subdirectories(disk + area)) {
                for (const std::string& directory : real_subdirectories(parent)) {
                    if (named.names(directory.substr(disk.size() + 1)))
                        continue;
                    // A database that has lost its own definition: its tables may be any of the others.
                    if (holds_definitions(directory))
                        return {};
                    if (!list_directory(directory).empty())
                        found.push_back(directory);
                }
            }
        }
    }
    return found;
}

} // namespace

std::vector<std::string> ownerless_directories(const std::string& data_root,
                                               const std::vector<std::string>& disk_roots) {
    return try_or([&] { return find_ownerless(data_root, disk_roots); }, std::vector<std::string>());
}

} // namespace parts
