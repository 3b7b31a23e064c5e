#include "lib/inspect/details.h"

#include "formats/base/quoting.h"
#include "lib/expr/value_text.h"

#include <map>

namespace parts {
namespace {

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
    for (size_t i = 0; part.substreams && i < part.substreams->size(); ++i)
        for (const std::string& stream : (*part.substreams)[i].streams)
            if (const auto stem = part.find_stream({.name = stream}))
                owners.try_emplace(*stem + ".bin", i);
    for (const FileChecksum& file : part.checksums.files()) {
        if (!file.name.ends_with(".bin"))
            continue;
        const auto listed = owners.find(file.name);
        if (const auto owner = listed != owners.end() ? listed->second : column_of_file(*part.columns, file.name)) {
            sizes[*owner].compressed += file.size;
            sizes[*owner].uncompressed = sizes[*owner].uncompressed.value_or(0) + file.uncompressed_size;
        }
    }
}

/// A column's bytes reach from its mark to the next column's.
void add_compact_sizes(const Part& part, std::vector<ColumnSize>& sizes) {
    const auto compact = part.compact_data();
    part.drop_cache();
    uint64_t end = compact->data.end;
    for (size_t granule = part.granule_count(); granule-- > 0;) {
        for (size_t column = sizes.size(); column-- > 0;) {
            const size_t slot = part.mark_format.version == 4 ? (*part.substreams)[column].first : column;
            const uint64_t begin = std::min(compact->marks.position(granule, slot).block, end);
            sizes[column].compressed += end - begin;
            sizes[column].uncompressed.reset();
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
        (part.is_compact() ? add_compact_sizes : add_wide_sizes)(part, sizes);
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
            if (total.uncompressed && size.uncompressed)
                *total.uncompressed += *size.uncompressed;
            else
                total.uncompressed.reset();
        }
    }
    return totals;
}

std::vector<FileChecksum> files_of(const Part& part) {
    std::vector<FileChecksum> files = part.checksums.files();
    try {
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (!entry.is_directory && part.checksums.find(entry.name) == nullptr)
                files.push_back(
                    {.name = entry.name, .size = part.storage.file_size(part.path_of(entry.name)).value_or(0)});
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the part is already shown as broken
    }
    return files;
}

std::vector<std::vector<std::string>> mark_keys(const SeenPart& seen, const TableDefinition* table) try {
    if (table == nullptr || table->primary_key.empty() || !seen.has_shape || seen.part.name.is_patch())
        return {};
    std::vector<std::vector<std::string>> keys(seen.part.mark_count());
    for (const Column& element : seen.part.read_primary_index(table->primary_key.types())) {
        const Column texts = column_texts(element, TextStyle::quoted, table->context);
        for (size_t mark = 0; mark < keys.size(); ++mark)
            keys[mark].emplace_back(texts.bytes_at(mark));
    }
    return keys;
} catch (const Error&) {
    return {};
}

} // namespace parts
