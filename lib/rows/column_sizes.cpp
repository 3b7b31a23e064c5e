#include "lib/rows/column_sizes.h"

#include "formats/base/quoting.h"
#include "formats/codec/stored_block.h"
#include "lib/rows/part_sizes.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

void note_codec(const FileRange& data, uint64_t block, ColumnSize& size) {
    if (const std::string start = read_block_start(data, block); !start.empty())
        size.codecs.insert(join(stored_method_names(start)));
}

/// Goes by the file's name: "t%2Ea.size0.bin" is a stream of column `t.a` or, failing that, of `t`.
std::optional<size_t> column_of_file(const ColumnList& columns, std::string_view file) {
    std::string name = unescape_file_name(file.substr(0, file.find('.')));
    while (!columns.find(name) && name.find('.') != std::string::npos)
        name.resize(name.rfind('.'));
    return columns.find(name);
}

void add_wide_sizes(const Part& part, std::vector<ColumnSize>& sizes) {
    const auto files = data_files_by_column(part);
    for (size_t i = 0; i < sizes.size(); ++i) {
        for (const FileChecksum* file : files[i]) {
            sizes[i].compressed += file->size;
            sizes[i].uncompressed += file->uncompressed_size;
        }
        if (!files[i].empty())
            note_codec(part.open(std::ranges::max(files[i], {}, &FileChecksum::size)->name), 0, sizes[i]);
    }
}

/// A column's bytes reach from its mark to the next column's.
void add_compact_sizes(const Part& part, std::vector<ColumnSize>& sizes) {
    const auto compact = part.compact_data();
    part.drop_cache();
    Position end{compact->data.end};
    for (size_t granule = part.granule_count(); granule-- > 0;) {
        for (size_t column = sizes.size(); column-- > 0;) {
            const auto [first, last] = mark_slots_of(part, column);
            const Position marked = compact->marks.position(granule, first);
            const Position begin = marked.block <= end.block ? marked : end;
            sizes[column].compressed += end.block - begin.block;
            sizes[column].uncompressed +=
                static_cast<uint64_t>(std::max(plain_distance(compact->data, begin, end), 0.0));
            // The values come after the streams of sizes and NULLs, which get no codec that is meant for numbers.
            if (granule == 0)
                note_codec(compact->data, compact->marks.position(0, last - 1).block, sizes[column]);
            end = begin;
        }
    }
}

} // namespace

void ColumnSize::add(const ColumnSize& other) {
    parts += other.parts;
    sparse_parts += other.sparse_parts;
    compressed += other.compressed;
    uncompressed += other.uncompressed;
    codecs.insert(other.codecs.begin(), other.codecs.end());
}

std::vector<ColumnSize> empty_column_sizes(const Part& part) {
    std::vector<ColumnSize> sizes;
    for (const NameAndType& column : *part.columns) {
        const SparseInfo* form = part.sparse_info(sizes.size());
        sizes.push_back({.column = column, .parts = 1, .sparse_parts = form != nullptr && form->sparse ? 1U : 0U});
    }
    return sizes;
}

std::vector<ColumnSize> column_sizes(const Part& part) {
    std::vector<ColumnSize> sizes = empty_column_sizes(part);
    (part.is_compact() ? add_compact_sizes : add_wide_sizes)(part, sizes);
    return sizes;
}

std::vector<std::vector<const FileChecksum*>> data_files_by_column(const Part& part) {
    // Hashed names, and the sizes that Nested columns share, can be told only from the list of substreams.
    std::map<std::string, size_t> owners;
    if (part.substreams)
        for (size_t i = 0; i < part.substreams->size(); ++i)
            for (const std::string& stream : (*part.substreams)[i].streams)
                if (const auto stem = part.find_stream({.name = stream}))
                    owners.try_emplace(*stem + ".bin", i);
    std::vector<std::vector<const FileChecksum*>> files(part.columns->size());
    for (const FileChecksum& file : part.checksums.files()) {
        if (!file.name.ends_with(".bin"))
            continue;
        const auto listed = owners.find(file.name);
        if (const auto owner = listed != owners.end() ? listed->second : column_of_file(*part.columns, file.name))
            files[*owner].push_back(&file);
    }
    return files;
}

std::pair<size_t, size_t> mark_slots_of(const Part& part, size_t column) {
    if (part.mark_format.version != 4)
        return {column, column + 1};
    const Substreams::OfColumn& own = (*part.substreams)[column];
    return {own.first, own.first + std::max<size_t>(own.streams.size(), 1)};
}

std::string read_block_start(const FileRange& data, uint64_t block) {
    constexpr uint64_t longest_method_list = 256;
    if (block >= data.end - data.begin)
        return {};
    std::string start(std::min(block_frame_bytes + longest_method_list, data.end - data.begin - block), '\0');
    data.file->read(data.begin + block, start.data(), start.size());
    return start;
}

} // namespace parts
