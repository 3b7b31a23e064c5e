#include "formats/storage/spill.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>

namespace parts {

TEST_CASE("only its owner can read a scratch file, and it goes with the spill") {
    namespace fs = std::filesystem;
    const fs::path path = fs::temp_directory_path() / ("parts-spill-test-" + std::to_string(getpid()));
    {
        Spill spill(path, 0);
        spill.add("rows");
        CHECK((fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none);
    }
    CHECK_FALSE(fs::exists(path));
}

} // namespace parts
