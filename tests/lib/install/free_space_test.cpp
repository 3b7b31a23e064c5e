#include "lib/install/file_tree.h"

#include <doctest/doctest.h>

#include <filesystem>

namespace parts {

TEST_CASE("directories on one file system share its free space") {
    const std::filesystem::path home = std::filesystem::temp_directory_path();
    const uint64_t most = std::filesystem::space(home).available / 4 * 3;
    const std::string one = home / "not/made/yet";
    const std::string other = home / "nor/this";
    CHECK_NOTHROW(require_space({{one, most}}));
    CHECK_THROWS_AS(require_space({{one, most}, {other, most}}), Error);
}

} // namespace parts
