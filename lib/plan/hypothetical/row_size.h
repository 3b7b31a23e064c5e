#pragma once

#include "lib/plan/catalog/table_indexes.h"

namespace parts {

/// The average size of one row of a projection.
struct RowSize {
    double plain_bytes = 0;  ///< As ClickHouse counts it when it sizes granules.
    double stored_bytes = 0; ///< Compressed.
};

/// Builds the projection of the first rows of the table's largest part, and measures it.
RowSize sample_row_size(const TableIndexes& table, const ProjectionDefinition& projection);

} // namespace parts
