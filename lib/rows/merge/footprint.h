#pragma once

#include "lib/rows/merge/row_merge.h"

// Estimates of size and memory from the sources' metadata. None depends on the number of threads.

namespace parts {

/// The uncompressed size of a part's column files.
uint64_t plain_bytes(const Part& part);
double row_bytes(const Part& part);

struct ColumnFootprint {
    double row_bytes = 0;      ///< In memory.
    uint64_t reader_bytes = 0; ///< What a reader holds between two windows.
};

/// A footprint for each of `names`.
std::vector<ColumnFootprint> column_footprints(const Part& part, const std::vector<std::string>& names);

/// How a merge of given sources into given columns uses memory.
struct MergeFootprint {
    size_t window_rows = 0;
    std::vector<uint64_t> horizontal_source_bytes, vertical_source_bytes; ///< For each source.
    uint64_t horizontal_writer_bytes = 0;
    uint64_t thread_bytes = 0;            ///< The windows and buffers that each thread adds.
    uint64_t vertical_reader_bytes = 0;   ///< And in a vertical merge its readers, for all sources.
    std::vector<double> column_row_bytes; ///< For each output column, in the source where it is largest.
};

MergeFootprint estimate_footprint(const RowMerge& merge, const std::vector<OutputColumn>& output);

/// The most memory that the process has held so far.
uint64_t peak_memory_bytes();

} // namespace parts
