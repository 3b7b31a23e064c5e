#include "lib/rows/merge/footprint.h"

#include "formats/base/quoting.h"

#include <algorithm>
#include <fstream>
#include <unordered_set>

namespace parts {
namespace {

/// Windows this small stay in a core's cache from reading to compressing.
constexpr size_t max_cached_window_rows = 32768;
constexpr double window_bytes = 1.5 * (1 << 20);
constexpr uint64_t reader_overhead = 1024;
/// The words and row numbers that sorting needs for each row.
constexpr double ordering_row_bytes = 24;

uint64_t plain_size(const FileChecksum& file) {
    return file.is_compressed ? file.uncompressed_size : file.size;
}

/// A block ends at the first mark past its least size, or at its greatest.
uint64_t typical_block_bytes(uint64_t stream_bytes, size_t granules) {
    const BlockSizes sizes;
    const uint64_t granule_bytes = stream_bytes / std::max<size_t>(granules, 1);
    return std::min({stream_bytes, granule_bytes + sizes.min, uint64_t{sizes.max}});
}

ColumnFootprint wide_footprint(const Part& part, const NameAndType& column) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    const std::string stem = escape_for_file_name(column.name);
    ColumnFootprint footprint;
    uint64_t bytes = 0;
    for (const std::string& prefix : {stem + ".", stem + "%2E"}) {
        for (auto file = std::ranges::lower_bound(files, prefix, {}, &FileChecksum::name);
             file != files.end() && file->name.starts_with(prefix); ++file) {
            if (!file->name.ends_with(".bin"))
                continue;
            bytes += plain_size(*file);
            footprint.reader_bytes += typical_block_bytes(plain_size(*file), part.granule_count()) + reader_overhead;
        }
    }
    footprint.row_bytes = static_cast<double>(bytes) / static_cast<double>(std::max<uint64_t>(part.rows, 1));
    return footprint;
}

/// Sparse and dictionary columns take more in memory than on disk.
double least_row_bytes(const Type& type) {
    return static_cast<double>(type.layout == Layout::fixed ? type.width : sizeof(uint64_t));
}

} // namespace

uint64_t plain_bytes(const Part& part) {
    uint64_t bytes = 0;
    for (const FileChecksum& file : part.checksums.files())
        if (file.name.ends_with(".bin"))
            bytes += plain_size(file);
    return bytes;
}

double row_bytes(const Part& part) {
    return static_cast<double>(plain_bytes(part)) / static_cast<double>(std::max<uint64_t>(part.rows, 1));
}

std::vector<ColumnFootprint> column_footprints(const Part& part, const std::vector<std::string>& names) {
    // A compact part does not say how its bytes divide, so the columns of varying size share what the others leave.
    double varying_bytes = row_bytes(part);
    double varying_columns = 0;
    for (const NameAndType& column : *part.columns) {
        varying_bytes -= static_cast<double>(column.type->width);
        varying_columns += column.type->layout == Layout::fixed ? 0 : 1;
    }
    const double granule_rows = static_cast<double>(part.granule_count() == 0 ? 0 : part.granule_rows(0));
    std::vector<ColumnFootprint> footprints(names.size(), {sizeof(uint64_t), reader_overhead});
    for (size_t i = 0; i < names.size(); ++i) {
        const std::optional<size_t> position = part.columns->find(names[i]);
        if (!position)
            continue;
        const NameAndType& column = (*part.columns)[*position];
        ColumnFootprint& footprint = footprints[i];
        if (!part.is_compact())
            footprint = wide_footprint(part, column);
        else
            footprint.row_bytes = column.type->layout == Layout::fixed ? 0 : varying_bytes / varying_columns;
        footprint.row_bytes = std::max(footprint.row_bytes, least_row_bytes(*column.type));
        if (part.is_compact())
            footprint.reader_bytes += static_cast<uint64_t>(footprint.row_bytes * granule_rows);
    }
    return footprints;
}

MergeFootprint estimate_footprint(const RowMerge& merge, const std::vector<OutputColumn>& output) {
    const std::vector<std::string> merging_names = merging_columns(merge.table, merge.sources, merge.rule, output);
    const std::unordered_set<std::string> merging(merging_names.begin(), merging_names.end());
    std::vector<std::string> names;
    names.reserve(output.size());
    for (const OutputColumn& column : output)
        names.push_back(column.name);

    MergeFootprint result{.column_row_bytes = std::vector<double>(names.size())};
    double widest_row = 0;
    uint64_t largest_source = 0;
    for (const Part* source : merge.sources) {
        const std::vector<ColumnFootprint> columns = column_footprints(*source, names);
        uint64_t all = 0;
        uint64_t carried = 0;
        uint64_t largest = 0;
        for (size_t i = 0; i < names.size(); ++i) {
            result.column_row_bytes[i] = std::max(result.column_row_bytes[i], columns[i].row_bytes);
            all += columns[i].reader_bytes;
            carried += merging.contains(names[i]) ? columns[i].reader_bytes : 0;
            largest = std::max(largest, columns[i].reader_bytes);
        }
        result.horizontal_source_bytes.push_back(all);
        result.vertical_source_bytes.push_back(std::max(carried, largest));
        result.vertical_reader_bytes += largest;
        largest_source = std::max(largest_source, all);
        widest_row = std::max(widest_row, row_bytes(*source));
    }
    double carried_row = 0;
    double gathered_row = 0;
    for (size_t i = 0; i < names.size(); ++i) {
        if (merging.contains(names[i]))
            carried_row += result.column_row_bytes[i];
        else
            gathered_row = std::max(gathered_row, result.column_row_bytes[i]);
    }
    double window_rows = window_bytes / std::max({carried_row, gathered_row, 1.0});
    // Only a window that holds a whole granule can be copied.
    if (merge.may_copy && !needs_whole_rows(merge.table, merge.rule))
        window_rows = std::max(window_rows, static_cast<double>(merge.granules.rows_for(widest_row)));
    result.window_rows = std::clamp<size_t>(static_cast<size_t>(window_rows), 1, max_cached_window_rows);
    result.horizontal_writer_bytes = 2 * largest_source;
    result.thread_bytes = static_cast<uint64_t>(static_cast<double>(result.window_rows) *
                                                (3 * carried_row + 3 * gathered_row + ordering_row_bytes)) +
                          3 * BlockSizes{}.max;
    return result;
}

uint64_t peak_memory_bytes() {
    // getrusage would count the memory of the process that started this one.
    constexpr std::string_view field = "VmHWM:";
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != field) {
    }
    uint64_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes << 10;
}

} // namespace parts
