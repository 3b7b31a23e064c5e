#include "formats/part/part_readers.h"

namespace parts {

SerializationPtr stored_serialization(const Part& part, size_t column, Streams& streams) {
    const NameAndType& stored = (*part.columns)[column];
    return make_serialization(stored.type, column_path(stored.name, part.serialization.versions, true), streams,
                              part.sparse_info(column));
}

std::unique_ptr<ColumnReader> ColumnReader::open(const Part& part, size_t column) {
    if (const Error* refusal = part.columns->refusal(column))
        throw Error(*refusal);
    return part.is_compact() ? open_compact_column(part, column, nullptr) : open_wide_column(part, column, nullptr);
}

void collect_structures(const Part& part, size_t column, DynamicStructures& structures) {
    if (part.rows != 0)
        (part.is_compact() ? open_compact_column : open_wide_column)(part, column, &structures);
}

} // namespace parts
