#include "formats/storage/file.h"
#include "lib/rows/sort/row_sorter.h"
#include "tests/lib/rows/numbered_rows.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

using namespace parts;

TEST_CASE("rows sort the same in memory, through a file and in levels, and the files are then gone") {
    const std::string scratch = std::filesystem::temp_directory_path() / ("row-sorter-" + std::to_string(getpid()));
    std::mt19937 random(1);
    std::vector<NumberedRow> rows;
    for (uint32_t i = 0; i < 40000; ++i)
        rows.emplace_back(random() % 9000, i);
    for (const bool distinct : {false, true}) {
        std::vector<NumberedRow> expected = rows;
        std::ranges::stable_sort(expected, std::greater(), &NumberedRow::first);
        if (distinct)
            expected.erase(std::ranges::unique(expected, {}, &NumberedRow::first).begin(), expected.end());
        for (const uint64_t memory : {64 << 10, 1 << 20, 1 << 30}) {
            CAPTURE(memory);
            std::vector<NumberedRow> sorted;
            {
                RowSorter sorter({.key = {{.place = 0, .descending = true}},
                                  .memory_bytes = memory,
                                  .scratch_file = scratch,
                                  .reduce = distinct ? first_of_each_group : nullptr});
                for (size_t at = 0; at < rows.size(); at += 500)
                    sorter.add(numbered_block(std::span(rows).subspan(at, 500)));
                CHECK(sorter.size().rows >= expected.size());
                CHECK(path_exists(scratch + ".0") == (memory < 1 << 30));
                while (const std::optional<Block> block = sorter.next())
                    append_numbered(*block, sorted);
            }
            CHECK((sorted == expected));
            CHECK_FALSE((path_exists(scratch + ".0") || path_exists(scratch + ".1")));
        }
    }
}
