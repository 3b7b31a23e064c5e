#include "lib/rows/part_sizes.h"

#include "formats/base/quoting.h"
#include "formats/base/unless_damaged.h"
#include "formats/codec/stored_block.h"
#include "formats/codec/stream_writer.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>
#include <array>
#include <map>

// Damage is for the readers to report: a size that cannot be looked up stays at the average.

namespace parts {
namespace {

constexpr uint64_t reader_overhead = 1024;
/// A stream below this size cannot upset a batch, however its bytes are spread.
constexpr uint64_t harmless_stream_bytes = 2 << 20;
/// In a larger file, only the granules that are also large on disk have their block headers read.
constexpr uint64_t wholly_probed_file_bytes = 256 << 20;
/// ClickHouse sizes granules by an average too. One far above its aim has a few huge rows, somewhere among the rest.
constexpr double lopsided_granule_bytes = 16 << 20;
constexpr double lopsided_caution = 8;
constexpr std::string_view data_extension = ".bin";

uint64_t plain_size(const FileChecksum& file) {
    return file.is_compressed ? file.uncompressed_size : file.size;
}

std::string_view stem_of(const FileChecksum& file) {
    return std::string_view(file.name).substr(0, file.name.size() - data_extension.size());
}

/// A wide part's files for one column. Without a list of substreams, those with hashed names are missed.
template <class Visit>
void for_each_stream(const Part& part, size_t column, Visit visit) {
    if (part.substreams) {
        for (const std::string& stream : (*part.substreams)[column].streams) {
            const std::string name = part.find_stream({.name = stream}).value_or(stream) + std::string(data_extension);
            if (const FileChecksum* file = part.checksums.find(name))
                visit(*file, stream.ends_with(".dict"));
        }
        return;
    }
    const std::vector<FileChecksum>& files = part.checksums.files();
    const std::string stem = escape_for_file_name((*part.columns)[column].name);
    for (const std::string& prefix : {stem + ".", stem + "%2E"})
        for (auto file = std::ranges::lower_bound(files, prefix, {}, &FileChecksum::name);
             file != files.end() && file->name.starts_with(prefix); ++file)
            if (file->name.ends_with(data_extension))
                visit(*file, file->name.ends_with(".dict.bin"));
}

/// Each dictionary of a stream has the marks of the granules that use it.
uint64_t dictionary_bytes(const Part& part, const FileChecksum& file) {
    uint64_t dictionaries = 1;
    if (plain_size(file) > harmless_stream_bytes)
        unless_damaged([&] {
            const Marks marks = part.read_marks(stem_of(file));
            for (size_t i = 1; i < std::min(marks.size(), part.granule_count()); ++i)
                dictionaries += marks.position(i) != marks.position(i - 1) ? 1 : 0;
        });
    return plain_size(file) / dictionaries;
}

ColumnFootprint wide_footprint(const Part& part, size_t column) {
    ColumnFootprint footprint;
    const size_t granules = std::max<size_t>(part.granule_count(), 1);
    const auto rows = static_cast<double>(std::max<uint64_t>(part.rows, 1));
    for_each_stream(part, column, [&](const FileChecksum& file, bool is_dictionary) {
        const uint64_t bytes = plain_size(file);
        const uint64_t dictionary = is_dictionary ? dictionary_bytes(part, file) : 0;
        // A batch has its own copy of the keys that it uses.
        footprint.row_bytes += static_cast<double>(is_dictionary ? dictionary * granules : bytes) / rows;
        // A block ends at the first mark past its least size, or at its greatest.
        const BlockSizes sizes;
        const uint64_t block = std::min({bytes, dictionary + bytes / granules + sizes.min, uint64_t{sizes.max}});
        footprint.reader_bytes += block + dictionary + reader_overhead;
    });
    return footprint;
}

/// Sparse and dictionary columns take more in memory than on disk.
double least_row_bytes(const Type& type) {
    return static_cast<double>(type.layout == Layout::fixed ? type.width : sizeof(uint64_t));
}

void find_bursts(const Part& part, const FileChecksum& file, std::map<size_t, double>& by_granule) {
    const size_t granules = part.granule_count();
    const double usual_bytes = 2 * static_cast<double>(plain_size(file)) / static_cast<double>(granules) + (1 << 20);
    const FileRange data = part.open(file.name);
    const Marks marks = part.read_marks(stem_of(file));
    for (size_t granule = 0; granule < granules && marks.size() >= granules; ++granule) {
        const Position from = marks.position(granule);
        const Position to = granule + 1 < granules ? marks.position(granule + 1) : Position{file.size, 0};
        if (file.size > wholly_probed_file_bytes && to.block - from.block <= 2 * file.size / granules)
            continue;
        if (const double bytes = plain_distance(data, from, to); bytes > usual_bytes)
            by_granule[granule] += bytes > lopsided_granule_bytes ? bytes * lopsided_caution : bytes;
    }
}

} // namespace

double plain_distance(const FileRange& data, Position from, Position to) {
    double bytes = static_cast<double>(to.offset) - static_cast<double>(from.offset);
    const uint64_t size = data.end - data.begin;
    for (uint64_t at = from.block; at < std::min(to.block, size);) {
        std::array<char, block_frame_bytes> frame{};
        data.file->read(data.begin + at, frame.data(), frame.size());
        at += stored_block_size({frame.data(), frame.size()}, size - at);
        bytes += load<uint32_t>(frame.end() - sizeof(uint32_t));
    }
    return bytes;
}

uint64_t plain_bytes(const Part& part) {
    uint64_t bytes = 0;
    for (const FileChecksum& file : part.checksums.files())
        if (file.name.ends_with(data_extension))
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
        const std::optional<size_t> position = stored_position(part, names[i]);
        if (!position)
            continue;
        const NameAndType& column = (*part.columns)[*position];
        ColumnFootprint& footprint = footprints[i];
        if (!part.is_compact())
            footprint = wide_footprint(part, *position);
        else
            footprint.row_bytes = column.type->layout == Layout::fixed ? 0 : varying_bytes / varying_columns;
        footprint.row_bytes = std::max(footprint.row_bytes, least_row_bytes(*column.type));
        if (part.is_compact())
            footprint.reader_bytes += static_cast<uint64_t>(footprint.row_bytes * granule_rows);
    }
    return footprints;
}

Bursts::Bursts(const Part& part, const std::vector<std::string>& names) {
    std::map<size_t, double> by_granule;
    for (size_t i = 0; i < names.size() && !part.is_compact() && part.granule_count() > 1; ++i) {
        const std::optional<size_t> column = stored_position(part, names[i]);
        if (!column || (*part.columns)[*column].type->layout == Layout::fixed)
            continue;
        for_each_stream(part, *column, [&](const FileChecksum& file, bool is_dictionary) {
            if (!is_dictionary && plain_size(file) > harmless_stream_bytes)
                unless_damaged([&] { find_bursts(part, file, by_granule); });
        });
    }
    for (const auto& [granule, bytes] : by_granule)
        if (const uint64_t rows = part.granule_rows(granule); rows != 0)
            bursts_.push_back(
                {part.granule_starts[granule], part.granule_starts[granule + 1], bytes / static_cast<double>(rows)});
}

std::span<const Bursts::Burst> Bursts::from(uint64_t row) const {
    return {std::ranges::upper_bound(bursts_, row, {}, &Burst::end), bursts_.end()};
}

double Bursts::bytes(uint64_t begin, uint64_t end) const {
    double bytes = 0;
    for (const Burst& burst : from(begin)) {
        if (burst.begin >= end)
            break;
        bytes += burst.row_bytes * static_cast<double>(std::min(end, burst.end) - std::max(begin, burst.begin));
    }
    return bytes;
}

uint64_t Bursts::rows_within(uint64_t begin, double bytes, double row_bytes) const {
    uint64_t at = begin;
    const auto reaches = [&](uint64_t end, double extra) {
        const double each = std::max(row_bytes + extra, 1.0);
        const uint64_t rows = std::min(end - at, static_cast<uint64_t>(std::max(bytes / each, 0.0)));
        bytes -= each * static_cast<double>(rows);
        return (at += rows) == end;
    };
    const auto passes = [&](const Burst& burst) {
        return reaches(std::max(at, burst.begin), 0) && reaches(burst.end, burst.row_bytes);
    };
    if (std::ranges::all_of(from(begin), passes))
        reaches(UINT64_MAX, 0);
    return std::max<uint64_t>(at - begin, 1);
}

} // namespace parts
