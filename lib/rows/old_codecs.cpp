#include "lib/rows/old_codecs.h"

#include "formats/codec/stored_block.h"
#include "lib/rows/column_sizes.h"
#include "lib/rows/part_sizes.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {
namespace {

/// The first block of each stream of a column.
struct FirstBlocks {
    std::vector<std::string> starts;
    bool shows_values = true; ///< False if all of them may be sizes, null maps or other structure.
};

FirstBlocks wide_first_blocks(const Part& part, const std::vector<const FileChecksum*>& files) {
    FirstBlocks blocks;
    for (const FileChecksum* file : files) {
        if (file->size == 0)
            blocks.shows_values = false;
        else
            blocks.starts.push_back(read_block_start(part.open(file->name), 0));
    }
    return blocks;
}

FirstBlocks compact_first_blocks(const Part& part, size_t column) {
    const auto compact = part.compact_data();
    const Marks& marks = compact->marks;
    const auto [first, last] = mark_slots_of(part, column);
    const SparseInfo* form = part.sparse_info(column);
    const bool is_one_stream = (*part.columns)[column].type->layout == Layout::fixed && (!form || !form->sparse);
    FirstBlocks blocks{.shows_values = part.mark_format.version == 4 || is_one_stream};
    for (size_t slot = first; slot < last; ++slot) {
        const Position begin = marks.position(0, slot);
        const Position end = slot + 1 < marks.slots() ? marks.position(0, slot + 1)
                             : marks.size() > 1       ? marks.position(1, 0)
                                                      : Position{compact->data.end};
        if (plain_distance(compact->data, begin, end) == 0)
            blocks.shows_values = false;
        else if (begin.offset == 0)
            blocks.starts.push_back(read_block_start(compact->data, begin.block));
    }
    return blocks;
}

/// As `stored_method_names` gives them for a stream of values.
std::vector<std::string> value_method_names(const CodecChain& chain, const CodecChain& part_default) {
    std::vector<std::string> names;
    for (const CodecStep& step : chain.steps.empty() ? std::vector<CodecStep>{{"Default"}} : chain.steps)
        for (const CodecStep& applied : step.name == "Default" ? part_default.steps : std::vector{step})
            names.push_back(applied.name == "LZ4HC" ? "LZ4" : applied.name == "ZSTD_QAT" ? "ZSTD" : applied.name);
    return names;
}

bool has_other_codec(const FirstBlocks& blocks, const Type& type, const CodecChain& chain,
                     const CodecChain& part_default) try {
    const Compressor for_structure(chain, part_default, nullptr);
    const std::vector<std::string> for_values = value_method_names(chain, part_default);
    bool has_values = false;
    for (const std::string& start : blocks.starts) {
        const std::vector<std::string> stored = stored_method_names(start);
        if (stored.empty() || std::ranges::count(stored, "unknown") != 0)
            return false;
        has_values = has_values || stored == for_values;
        if (stored != for_values && !for_structure.has_methods_of(std::string_view(start).substr(block_checksum_bytes)))
            return true;
    }
    // Which streams of these count as values depends on the rows.
    const bool is_composite =
        std::ranges::any_of(std::array{TypeId::LowCardinality, TypeId::Variant, TypeId::Dynamic, TypeId::JSON},
                            [&](TypeId id) { return contains_type(type, id); });
    return !blocks.starts.empty() && blocks.shows_values && !is_composite && !has_values;
} catch (const Error& error) {
    if (error.kind != ErrorKind::refused)
        throw;
    return false;
}

} // namespace

std::vector<std::string> columns_in_old_codec(const Part& part, const TableDefinition& table, CodecSearch search) {
    const auto is_searched = [&](const ColumnDefinition& column) {
        return search == CodecSearch::all || !column.codec.steps.empty();
    };
    if (part.rows == 0 || std::ranges::none_of(table.columns, is_searched))
        return {};
    const std::optional<CodecChain> part_default = part.read_default_codec();
    const auto files = part.is_compact() ? std::vector<std::vector<const FileChecksum*>>() : data_files_by_column(part);
    std::vector<std::string> names;
    for (const ColumnDefinition& column : table.columns) {
        const std::optional<size_t> stored = stored_position(part, column.name);
        const bool needs_default =
            column.codec.steps.empty() || std::ranges::count(column.codec.steps, "Default", &CodecStep::name) != 0;
        if (!stored || !is_searched(column) || (needs_default && !part_default))
            continue;
        const FirstBlocks blocks =
            part.is_compact() ? compact_first_blocks(part, *stored) : wide_first_blocks(part, files[*stored]);
        if (has_other_codec(blocks, *(*part.columns)[*stored].type, column.codec, part_default.value_or(CodecChain())))
            names.push_back(column.name);
    }
    part.drop_cache();
    return names;
}

} // namespace parts
