#pragma once

#include "formats/part/column_reader.h"
#include "formats/part/part.h"

// The two kinds of ColumnReader.

namespace parts {

/// With `structures`, a reader takes its prefix at once and reports what it finds there.
struct PrefixOptions {
    DynamicStructures* structures = nullptr;
    bool prefixes_only = false;

    void apply(const Part& part, Streams& streams) const {
        streams.structures = structures;
        streams.prefixes_only = prefixes_only;
        streams.is_merged = part.name.level > 0;
    }
};

std::unique_ptr<ColumnReader> open_wide_column(const Part& part, size_t column, PrefixOptions prefix = {});
std::unique_ptr<ColumnReader> open_compact_column(const Part& part, size_t column, PrefixOptions prefix = {});

/// The serialization in which the part holds this column.
SerializationPtr stored_serialization(const Part& part, size_t column, Streams& streams);

} // namespace parts
