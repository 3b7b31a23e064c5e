#include "formats/codec/block_file.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

namespace parts {

TEST_CASE("blocks are written in order, however they arrive") {
    std::mt19937 random(1);
    std::vector<std::string> blocks;
    std::string whole;
    std::vector<uint64_t> starts{0};
    // On either side of the size of one write.
    for (const size_t size : {10, 65'526, 1, 200'000, 65'536, 40'000, 40'000, 131'072, 7}) {
        whole += blocks.emplace_back(size, static_cast<char>('a' + blocks.size()));
        starts.push_back(whole.size());
    }
    std::vector<size_t> arrival(blocks.size() - 1);
    std::iota(arrival.begin(), arrival.end(), 0);
    const std::string path = std::filesystem::temp_directory_path() / ("parts_blocks_" + std::to_string(getpid()));
    for (int round = 0; round < 20; ++round) {
        BlockFile file(path);
        for (const size_t number : arrival) {
            const std::string_view bytes = blocks[number];
            BlockFile::Block block{.rest = bytes.substr(random() % 2 == 0 ? bytes.size() : bytes.size() / 3)};
            put_bytes(block.head, bytes.substr(0, bytes.size() - block.rest.size()));
            file.add(number, std::move(block));
        }
        file.add_next(blocks.back());
        CHECK(file.close() == starts);
        CHECK(file.hash() == file_hash(whole));
        CHECK((read_file(path, whole.size()) == whole));
        std::filesystem::remove(path);
        std::ranges::shuffle(arrival, random);
    }
}

} // namespace parts
