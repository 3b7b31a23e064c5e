#include "lib/rows/sort/key_sorter.h"

#include <algorithm>
#include <doctest/doctest.h>
#include <filesystem>
#include <random>
#include <unistd.h>

namespace parts {
namespace {

TEST_CASE("keys sort the same in memory and through a file, which is then gone") {
    const std::string scratch = std::filesystem::temp_directory_path() / ("key-sorter-" + std::to_string(getpid()));
    const TypePtr type = simple_type(TypeId::UInt32);
    for (const bool distinct : {false, true}) {
        for (const uint64_t memory : {uint64_t{1} << 17U, uint64_t{1} << 30U}) {
            std::mt19937 random(static_cast<uint32_t>(memory));
            std::vector<uint32_t> expected;
            std::vector<uint32_t> visited;
            {
                KeySorter sorter({type}, distinct, memory, scratch);
                for (int batch = 0; batch < 20; ++batch) {
                    Column keys(type);
                    for (uint32_t& key : keys.extend<uint32_t>(1000))
                        expected.push_back(key = random() % 9000);
                    sorter.add({std::make_shared<const Column>(std::move(keys))});
                }
                sorter.drain([&](const auto& batch, size_t row) {
                    visited.push_back(batch[0].template values<uint32_t>()[row]);
                });
            }
            std::ranges::sort(expected);
            if (distinct)
                expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
            CHECK(visited == expected);
            CHECK_FALSE(path_exists(scratch));
        }
    }
}

} // namespace
} // namespace parts
