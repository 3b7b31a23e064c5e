#include "lib/repair/script_file.h"

#include "formats/base/error.h"
#include "formats/storage/file.h"

#include <cerrno>
#include <filesystem>
#include <fstream>

namespace parts {

void require_script_file(std::string_view option, const std::string& path, std::string_view title) {
    std::error_code absent;
    if (path.empty() || is_directory(path))
        throw Error::usage(std::string(option) + " takes the name of a file");
    if (std::filesystem::is_regular_file(path, absent) && !std::filesystem::is_empty(path, absent) &&
        !read_file(path).starts_with(title))
        throw Error::usage(std::string(option) + " names a file that is no such script", "choose another name")
            .in(path);
}

void write_script_file(const std::string& path, std::string_view script) {
    std::ofstream file(path, std::ios::binary);
    file << script;
    file.close();
    if (!file)
        throw Error::output("cannot write: " + std::generic_category().message(errno)).in(path);
    // Where this fails, sh runs it all the same.
    if (std::error_code ignored; script.starts_with("#!") && std::filesystem::is_regular_file(path, ignored))
        std::filesystem::permissions(path, std::filesystem::perms::owner_exec, std::filesystem::perm_options::add,
                                     ignored);
}

} // namespace parts
