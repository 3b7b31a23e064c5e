#include "lib/build/directories.h"

#include "formats/storage/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

namespace parts {

Error failed_to(const std::string& action, const std::string& path, int code) {
    return Error::output("cannot " + action + ": " + std::generic_category().message(code)).in(path);
}

void give_to_owner_of(const std::string& directory, const std::vector<std::string>& paths) {
    struct stat owner{};
    if (geteuid() != 0 || stat(directory.c_str(), &owner) != 0 || owner.st_uid == 0)
        return;
    for (const std::string& path : paths) {
        struct stat file{};
        if (stat(path.c_str(), &file) != 0 ||
            ((S_ISDIR(file.st_mode) || file.st_nlink == 1) && chown(path.c_str(), owner.st_uid, owner.st_gid) != 0))
            throw failed_to("change the owner", path);
    }
}

std::string make_directory(std::string path) {
    if (mkdir(path.c_str(), 0777) != 0)
        throw failed_to("create the directory", path);
    give_to_owner_of(parent_path(path), {path});
    return path;
}

std::string make_directories(std::string path) {
    if (is_directory(path))
        return path;
    make_directories(parent_path(path));
    return make_directory(std::move(path));
}

void remove_directory(const std::string& path) {
    std::error_code failure;
    std::filesystem::remove_all(path, failure);
    if (failure && failure != std::errc::no_such_file_or_directory)
        throw failed_to("remove the directory", path, failure.value());
}

ScratchDirectory::ScratchDirectory(std::string path) : path_(make_directory(std::move(path))) {}

ScratchDirectory::~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

} // namespace parts
