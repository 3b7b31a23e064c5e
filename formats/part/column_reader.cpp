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
    return part.is_compact() ? open_compact_column(part, column) : open_wide_column(part, column);
}

void collect_structures(const Part& part, size_t column, bool map_sizes, DynamicStructures& structures) {
    if (part.rows == 0)
        return;
    // Only bucketed Maps record their sizes. Like ClickHouse, take the first rows as a sample of the others.
    constexpr uint64_t sampled_rows = 8192;
    const bool samples = map_sizes && !part.serialization.versions.bucketed_maps;
    const auto reader =
        (part.is_compact() ? open_compact_column : open_wide_column)(part, column, {&structures, !samples});
    if (!samples)
        return;
    for (size_t granule = 0; granule < part.granule_count() && part.granule_starts[granule] < sampled_rows; ++granule) {
        Column sample((*part.columns)[column].type);
        reader->read(part.granule_rows(granule), sample);
    }
}

} // namespace parts
