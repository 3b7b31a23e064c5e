#pragma once

#include "lib/build/directories.h"
#include "lib/table/snapshot.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace parts {

/// A copy of one part of testdata/shop.sql, with one byte of one file inverted.
struct DamagedCopy {
    DamagedCopy(const std::string& table, const std::string& part, const std::string& file, std::streamoff byte) {
        const std::string copy = scratch.path() + "/" + part;
        std::filesystem::copy(PARTS_TESTDATA "/server/data/shop/" + table + "/" + part, copy,
                              std::filesystem::copy_options::recursive);
        std::fstream bytes(copy + "/" + file, std::ios::in | std::ios::out | std::ios::binary);
        const int sound = bytes.seekg(byte).get();
        bytes.seekp(byte).put(static_cast<char>(~sound)).flush();
        found = open_table({copy}, {.schema_file = PARTS_TESTDATA "/server/metadata/shop/" + table + ".sql"});
    }

    [[nodiscard]] PartPlace place() const { return found.selected_places().at(0); }

    ScratchDirectory scratch{std::filesystem::temp_directory_path() / ("damaged_copy_" + std::to_string(getpid()))};
    TableSnapshot found;
};

} // namespace parts
