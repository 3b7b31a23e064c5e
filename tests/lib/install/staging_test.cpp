#include "lib/install/staging.h"

#include "formats/base/error.h"
#include "formats/storage/file.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <filesystem>

namespace parts {
namespace {

struct OutputDirectory {
    ScratchDirectory scratch{std::filesystem::temp_directory_path() / ("staging_test_" + std::to_string(getpid()))};
    std::string path = scratch.path();

    [[nodiscard]] std::vector<std::string> entries() const {
        std::vector<std::string> names;
        for (const DirectoryEntry& entry : list_directory(path))
            names.push_back(entry.name);
        return names;
    }

    void publish(const std::string& content) const {
        remove_abandoned_stagings(path, Destination::output);
        Staging staging(path, false);
        write_file(staging.new_part("all_1_2_1") + "/data.bin", content);
        staging.publish();
    }

    /// What a killed run leaves: its directory, unlocked.
    [[nodiscard]] std::string leave_one_behind() const {
        std::string directory;
        {
            Staging staging(path, false);
            directory = parent_path(staging.new_part("all_1_2_1"));
            std::filesystem::copy(directory, path + "/copy", std::filesystem::copy_options::recursive);
        }
        std::filesystem::rename(path + "/copy", directory);
        return directory;
    }
};

TEST_CASE_FIXTURE(OutputDirectory, "a part that is not published leaves nothing") {
    {
        Staging staging(path, false);
        write_file(staging.new_part("all_1_2_1") + "/data.bin", "rows");
        CHECK(entries().front().starts_with("tmp_"));
    }
    CHECK(entries().empty());
}

TEST_CASE_FIXTURE(OutputDirectory, "a part that exists is never replaced") {
    publish("rows");
    CHECK_NOTHROW(publish("rows"));
    CHECK_THROWS_AS(publish("other rows"), Error);
    CHECK(entries() == std::vector<std::string>{"all_1_2_1"});
    CHECK(read_file(path + "/all_1_2_1/data.bin") == "rows");
}

TEST_CASE_FIXTURE(OutputDirectory, "the next run removes what a dead one left, but not a live one's work") {
    const std::string dead = leave_one_behind();
    Staging live(path, false);
    const std::string unfinished = live.new_part("all_3_4_1");
    publish("rows");
    CHECK_FALSE(path_exists(dead));
    CHECK(path_exists(unfinished));
}

TEST_CASE_FIXTURE(OutputDirectory, "a directory of a user or of another host stays") {
    const std::string ours = leave_one_behind();
    std::string foreign = ours;
    foreign.back() = foreign.back() == '0' ? '1' : '0';
    std::filesystem::rename(ours, foreign);
    const std::string users = make_directory(path + "/tmp_parts_backup");
    publish("rows");
    CHECK(path_exists(foreign));
    CHECK(path_exists(users));
}

} // namespace
} // namespace parts
