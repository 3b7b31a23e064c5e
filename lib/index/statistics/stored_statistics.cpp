#include "lib/index/statistics/stored_statistics.h"

#include "formats/base/quoting.h"
#include "formats/codec/block_reader.h"
#include "formats/codec/block_writer.h"
#include "formats/part/packed_file.h"

#include <algorithm>

// Must agree with ClickHouse's ColumnStatistics.

namespace parts {
namespace {

constexpr std::string_view statistics_prefix = "statistics_";
constexpr std::string_view statistics_suffix = ".stats";
constexpr uint64_t max_column_statistics_bytes = 16 << 20;
constexpr size_t statistics_block_bytes = 1 << 20;

/// Earlier servers keep a file for each column.
bool has_loose_statistics(const Part& part) {
    return std::ranges::any_of(part.checksums.files(), [](const FileChecksum& file) {
        return file.name.ends_with(statistics_suffix) || file.name.ends_with(".stat");
    });
}

} // namespace

bool has_statistics(const Part& part) {
    return part.has_file(statistics_file) || has_loose_statistics(part);
}

StoredStatistics::StoredStatistics(const Part& part) : path_(part.path_of(statistics_file)) {
    if (has_loose_statistics(part))
        throw Error::refused("statistics in a file for each column are not known");
    if (!part.has_file(statistics_file))
        return;
    const FileRange packed = part.open(statistics_file);
    for (const PackedMember& member : read_packed_index(*packed.file)) {
        std::string_view name = member.name;
        if (!name.starts_with(statistics_prefix) || !name.ends_with(statistics_suffix))
            throw Error::refused("the statistics have a member that is not known: " + member.name);
        name.remove_prefix(statistics_prefix.size());
        name.remove_suffix(statistics_suffix.size());
        std::string blocks(member.size, '\0');
        packed.file->read(member.offset, blocks.data(), blocks.size());
        try {
            std::string& content = members_[unescape_file_name(name)];
            content = decompress_all(blocks, max_column_statistics_bytes);
            ByteReader in(content);
            read_statistics_kinds(in);
        } catch (const Error& error) {
            throw error.in(path_);
        }
    }
}

StatisticSet StoredStatistics::kinds(const std::string& column) const {
    const auto member = members_.find(column);
    if (member == members_.end())
        return {};
    ByteReader in(member->second);
    return read_statistics_kinds(in);
}

std::optional<ColumnSummary> StoredStatistics::summary(const std::string& column, const SummaryShape& shape) const try {
    const auto member = members_.find(column);
    if (member == members_.end())
        return std::nullopt;
    ByteReader in(member->second);
    return ColumnSummary::read(shape, in);
} catch (const Error& error) {
    throw error.in(path_);
}

std::string pack_statistics(const std::map<std::string, Bytes>& columns, const CodecChain& codec) {
    const Compressor compressor(codec, codec, nullptr);
    Bytes index;
    put<uint8_t>(index, 0);
    put<uint64_t>(index, columns.size());
    std::string members;
    std::vector<size_t> offset_places;
    for (const auto& [column, content] : columns) {
        put_string(index,
                   std::string(statistics_prefix).append(escape_for_file_name(column)).append(statistics_suffix));
        const size_t offset = members.size();
        members += compress_all(compressor, view(content), statistics_block_bytes);
        offset_places.push_back(index.size());
        put<uint64_t>(index, offset);
        put<uint64_t>(index, members.size() - offset);
    }
    for (const size_t place : offset_places)
        store(&index[place], load<uint64_t>(&index[place]) + index.size());
    return std::string(view(index)) + members;
}

} // namespace parts
