#include "lib/inspect/details.h"

#include "formats/base/quoting.h"
#include "formats/codec/stored_block.h"
#include "lib/expr/value_text.h"
#include "lib/rows/part_sizes.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

/// What `look` gives, or `fallback` where the part is at fault: that is shown with the part.
template <class Look, class Result>
Result unless_faulty(Look look, Result fallback) try {
    return look();
} catch (const Error& error) {
    if (error.kind == ErrorKind::usage || error.kind == ErrorKind::output)
        throw;
    return fallback;
}

void add_codec(const FileRange& data, uint64_t block, ColumnSize& size) {
    constexpr uint64_t longest_method_list = 256;
    if (block >= data.end - data.begin)
        return;
    std::string start(std::min(block_frame_bytes + longest_method_list, data.end - data.begin - block), '\0');
    data.file->read(data.begin + block, start.data(), start.size());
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
    // Hashed names, and the sizes that Nested columns share, can be told only from the list of substreams.
    std::map<std::string, size_t> owners;
    if (part.substreams)
        for (size_t i = 0; i < part.substreams->size(); ++i)
            for (const std::string& stream : (*part.substreams)[i].streams)
                if (const auto stem = part.find_stream({.name = stream}))
                    owners.try_emplace(*stem + ".bin", i);
    std::vector<const FileChecksum*> largest(sizes.size());
    for (const FileChecksum& file : part.checksums.files()) {
        if (!file.name.ends_with(".bin"))
            continue;
        const auto listed = owners.find(file.name);
        if (const auto owner = listed != owners.end() ? listed->second : column_of_file(*part.columns, file.name)) {
            sizes[*owner].compressed += file.size;
            sizes[*owner].uncompressed += file.uncompressed_size;
            if (largest[*owner] == nullptr || largest[*owner]->size < file.size)
                largest[*owner] = &file;
        }
    }
    for (size_t i = 0; i < sizes.size(); ++i)
        if (largest[i] != nullptr)
            add_codec(part.open(largest[i]->name), 0, sizes[i]);
}

/// A column's bytes reach from its mark to the next column's.
void add_compact_sizes(const Part& part, std::vector<ColumnSize>& sizes) {
    const auto compact = part.compact_data();
    part.drop_cache();
    Position end{compact->data.end};
    for (size_t granule = part.granule_count(); granule-- > 0;) {
        for (size_t column = sizes.size(); column-- > 0;) {
            const Substreams::OfColumn* streams = part.mark_format.version == 4 ? &(*part.substreams)[column] : nullptr;
            const size_t slot = streams != nullptr ? streams->first : column;
            const Position marked = compact->marks.position(granule, slot);
            const Position begin = marked.block <= end.block ? marked : end;
            sizes[column].compressed += end.block - begin.block;
            sizes[column].uncompressed +=
                static_cast<uint64_t>(std::max(plain_distance(compact->data, begin, end), 0.0));
            // The values come after the streams of sizes and NULLs, which get no codec that is meant for numbers.
            const size_t last_slot =
                slot + (streams != nullptr && !streams->streams.empty() ? streams->streams.size() - 1 : 0);
            if (granule == 0)
                add_codec(compact->data, compact->marks.position(0, last_slot).block, sizes[column]);
            end = begin;
        }
    }
}

} // namespace

std::vector<ColumnSize> column_sizes(const SeenPart& seen) {
    const Part& part = seen.part;
    std::vector<ColumnSize> sizes;
    for (const NameAndType& column : *part.columns) {
        const SparseInfo* form = part.sparse_info(sizes.size());
        sizes.push_back({.column = column, .parts = 1, .sparse_parts = form != nullptr && form->sparse ? 1U : 0U});
    }
    if (seen.has_shape)
        unless_faulty([&] { return (part.is_compact() ? add_compact_sizes : add_wide_sizes)(part, sizes), true; },
                      false);
    return sizes;
}

std::vector<ColumnSize> column_sizes(const TableOverview& overview) {
    std::vector<ColumnSize> totals;
    std::map<std::pair<std::string, std::string>, size_t> positions;
    for (const ListedPart& listed : overview.parts) {
        if (!listed.active || listed.found.place.name.is_patch())
            continue;
        for (const ColumnSize& size : column_sizes(listed.seen)) {
            const auto [at, is_new] = positions.try_emplace({size.column.name, size.column.type->name}, totals.size());
            ColumnSize& total = is_new ? totals.emplace_back(ColumnSize{size.column}) : totals[at->second];
            total.parts += size.parts;
            total.sparse_parts += size.sparse_parts;
            total.compressed += size.compressed;
            total.uncompressed += size.uncompressed;
            total.codecs.insert(size.codecs.begin(), size.codecs.end());
        }
    }
    std::ranges::stable_sort(totals, std::greater(), &ColumnSize::compressed);
    return totals;
}

std::vector<FileChecksum> files_of(const Part& part) {
    const auto with_unlisted = [&] {
        std::vector<FileChecksum> files = part.checksums.files();
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (!entry.is_directory && part.checksums.find(entry.name) == nullptr)
                files.push_back(
                    {.name = entry.name, .size = part.storage.file_size(part.path_of(entry.name)).value_or(0)});
        return files;
    };
    return unless_faulty(with_unlisted, part.checksums.files());
}

std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table) {
    if (table == nullptr || table->primary_key.empty() || !seen.has_shape || seen.part.name.is_patch())
        return {};
    const std::vector<Column> index =
        unless_faulty([&] { return seen.part.read_primary_index(table->primary_key.types()); }, std::vector<Column>());
    std::vector<std::vector<std::string>> keys(index.empty() ? 0 : seen.part.mark_count());
    for (const Column& element : index) {
        const Column texts = column_texts(element, TextStyle::quoted, table->context);
        for (size_t mark = 0; mark < keys.size(); ++mark)
            keys[mark].emplace_back(texts.bytes_at(mark));
    }
    return keys;
}

} // namespace parts
