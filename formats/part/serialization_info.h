#pragma once

#include "formats/column/streams/serialization.h"
#include "formats/part/column_list.h"

namespace parts {

/// The content of serialization.json.
struct SerializationInfo {
    /// Version 1 states `versions`. Servers before 25.10 read version 0 only.
    uint32_t file_version = 0;
    SerializationVersions versions;
    /// By position in the part's columns, or empty if the part has no such file.
    std::vector<SparseInfo> columns;

    /// Throws a damaged Error that names no file, or refuses a version or a kind by name.
    static SerializationInfo parse(std::string_view text, const ColumnList& list);
    /// Lists the columns whose type can be sparse. `columns` has an item for each of `list`.
    [[nodiscard]] std::string serialize(const ColumnList& list) const;
};

} // namespace parts
