#include "lib/build/layout.h"

#include "formats/base/text_scanner.h"
#include "formats/base/workers.h"
#include "formats/column/streams/sparse.h"
#include "formats/column/types/qbit.h"
#include "formats/part/column_reader.h"
#include "formats/part/known_files.h"
#include "formats/part/shown_settings.h"
#include "lib/build/dynamic_layout.h"
#include "lib/rows/part_sizes.h"

#include <algorithm>

// Must agree with ClickHouse's MergeTreeData::choosePartFormat and SerializationInfo.

namespace parts {
namespace {

constexpr uint64_t ten_mebibytes = 10 << 20;

template <class Test>
bool any_part(const Sources& parts, Test test) {
    return std::ranges::any_of(parts, [&](const Part* part) { return test(*part); });
}

/// A stated setting, else what the newest source shows that shows anything, else the default.
bool stated_or_shown(const TableSettings& settings, std::string_view name, bool value, const Sources& like,
                     std::optional<bool> (*shown_by)(const Part&)) {
    for (auto part = like.rbegin(); part != like.rend() && !settings.is_stated(name); ++part)
        if (const std::optional<bool> shown = shown_by(**part))
            return *shown;
    return value;
}

const Part& largest_part(const Sources& parts) {
    return **std::ranges::max_element(parts, {}, [](const Part* part) { return part->bytes_on_disk(); });
}

BlockSizes block_sizes(const TableSettings& settings, BlockSizes fallback) {
    const uint64_t least = settings.min_compress_block_size;
    const uint64_t most = settings.max_compress_block_size;
    return {least != 0 ? least : fallback.min,
            std::min<uint64_t>(most != 0 ? most : fallback.max, max_block_bytes / 2)};
}

MarkFormat choose_marks(const TableSettings& settings, const Sources& like, const PartBulk& bulk) {
    MarkFormat marks;
    marks.compressed =
        settings.compress_marks && any_part(like, [](const Part& part) { return part.mark_format.compressed; });
    const auto adaptive =
        std::ranges::count_if(like, [](const Part* part) { return part->mark_format.has_row_counts(); });
    if (settings.index_granularity_bytes == 0 || adaptive == 0 ||
        (!settings.enable_mixed_granularity_parts && adaptive != std::ssize(like))) {
        marks.version = 1;
    } else if (is_too_small_for_wide(settings, bulk)) {
        const bool knows_substreams =
            any_part(like, [](const Part& part) { return part.substreams && part.mark_format.version != 3; });
        marks.version = knows_substreams && settings.write_marks_for_substreams_in_compact_parts ? 4 : 3;
    }
    return marks;
}

void choose_serialization(const TableSettings& settings, const Sources& like, PartLayout& layout) {
    SerializationVersions& versions = layout.versions;
    for (const Part* part : like) {
        if (!part->has_file("serialization.json"))
            continue;
        layout.serialization_file = std::max(layout.serialization_file.value_or(0), part->serialization.file_version);
        versions.string_sizes |= part->serialization.versions.string_sizes;
        versions.sparse_nullable |= part->serialization.versions.sparse_nullable;
        versions.bucketed_maps |= part->serialization.versions.bucketed_maps;
        versions.propagate |= part->serialization.versions.propagate;
    }
    versions.escape_variant_names =
        stated_or_shown(settings, "escape_variant_subcolumn_filenames",
                        layout.serialization_file.value_or(0) != 0 && settings.escape_variant_subcolumn_filenames, like,
                        shows_escaped_variant_names);
    versions.string_sizes &= settings.string_serialization_version != "single_stream";
    versions.sparse_nullable &= settings.nullable_serialization_version != "basic";
    // By default only merges write buckets, so no source need have any.
    if (!settings.map_serialization_version.empty())
        versions.bucketed_maps = layout.serialization_file > 0U && settings.map_serialization_version == "with_buckets";
    versions.propagate &= settings.propagate_types_serialization_versions_to_nested_types;
    if (layout.serialization_file && settings.serialization_info_version == "basic") {
        layout.serialization_file = 0;
        versions = {.escape_variant_names = versions.escape_variant_names};
    }
}

size_t longest_stream_name(const TableSettings& settings, const Sources& like) {
    NameLengths shown;
    for (const Part* part : like) {
        const NameLengths lengths = shown_name_lengths(*part);
        shown.longest_plain = std::max(shown.longest_plain, lengths.longest_plain);
        shown.shortest_hashed = std::min(shown.shortest_hashed, lengths.shortest_hashed);
    }
    const uint64_t limit = settings.max_file_name_length;
    if (!settings.replace_long_file_name_to_hash)
        return longest_unhashed_name;
    // A server that has hashed a name reads hashed names, and its disk takes the longest name that it has not hashed.
    if (shown.shortest_hashed == SIZE_MAX) {
        // A server before 23.9 finds no hashed name, and every later one finds a plain one.
        const bool knows_hashes = settings.is_stated("replace_long_file_name_to_hash") ||
                                  settings.is_stated("max_file_name_length") ||
                                  any_part(like, [](const Part& part) { return part.substreams != nullptr; });
        return knows_hashes && shown.longest_plain <= limit ? limit : longest_unhashed_name;
    }
    if (settings.is_stated("max_file_name_length") || (shown.longest_plain <= limit && limit < shown.shortest_hashed))
        return limit;
    return std::min(shown.longest_plain, shown.shortest_hashed - 1);
}

SparseInfo dense_form(const Type& type) {
    SparseInfo form;
    for (size_t i = 0; type.layout == Layout::tuple && !is_qbit(type) && i < type.children.size(); ++i)
        form.elements.push_back(dense_form(*type.children[i]));
    return form;
}

/// A null `counted` stands for rows that are all defaults.
void add_counts(SparseInfo& total, const SparseInfo* counted, uint64_t rows) {
    total.rows += counted != nullptr ? counted->rows : rows;
    total.defaults += counted != nullptr ? counted->defaults : rows;
    for (size_t i = 0; i < total.elements.size(); ++i)
        if (counted == nullptr || i < counted->elements.size())
            add_counts(total.elements[i], counted != nullptr ? &counted->elements[i] : nullptr, rows);
}

/// Turns counts into a choice, and clears them for the writer.
void decide_sparse(const Type& type, const SerializationVersions& versions, double threshold, SparseInfo& form) {
    form.sparse = can_be_sparse(type, versions) && threshold < 1 &&
                  static_cast<double>(form.defaults) > threshold * static_cast<double>(form.rows);
    form.rows = form.defaults = 0;
    for (size_t i = 0; i < form.elements.size(); ++i)
        decide_sparse(*type.children[i], versions, threshold, form.elements[i]);
}

double sparse_threshold(const TableDefinition& table, const PartLayout& layout) {
    return layout.serialization_file ? table.settings.ratio_of_defaults_for_sparse_serialization : 1;
}

} // namespace

PartBulk bulk_of(const Sources& sources, uint32_t level) {
    PartBulk bulk{.level = level};
    for (const Part* source : sources) {
        bulk.has_wide_source |= !source->is_compact();
        bulk.bytes += plain_bytes(*source);
        bulk.rows += source->rows;
    }
    return bulk;
}

bool is_too_small_for_wide(const TableSettings& settings, const PartBulk& bulk) {
    return !bulk.has_wide_source &&
           (bulk.bytes < settings.min_bytes_for_wide_part || bulk.rows < settings.min_rows_for_wide_part ||
            bulk.level < settings.min_level_for_wide_part);
}

CodecChain default_codec_for(const TableDefinition& table, const Sources& sources) {
    if (const std::string declared = table.settings.default_compression_codec; !declared.empty())
        return CodecChain::parse(declared);
    uint64_t bytes = 0;
    for (const Part* source : sources)
        bytes += source->bytes_on_disk();
    for (auto rule = table.compression_rules.rbegin(); rule != table.compression_rules.rend(); ++rule)
        if (bytes >= rule->min_part_bytes)
            return rule->codec;
    return largest_part(sources).read_default_codec().value_or(CodecChain::parse("LZ4"));
}

PartLayout choose_layout(const TableDefinition& table, const Sources& like, const PartBulk& bulk, CodecChain codec) {
    const TableSettings& settings = table.settings;
    for (const Part* part : like)
        require_known_files(*part);
    PartLayout layout{.marks = choose_marks(settings, like, bulk), .default_codec = std::move(codec)};
    layout.compressed_index =
        settings.compress_primary_key && any_part(like, [](const Part& part) {
            return part.has_primary_index() ? part.has_file("primary.cidx") : part.mark_format.compressed;
        });
    layout.lists_substreams = any_part(like, [](const Part& part) { return part.substreams != nullptr; });
    choose_serialization(settings, like, layout);
    layout.dynamic = dynamic_settings(settings, layout.marks.is_compact());
    layout.shares_nested_sizes = stated_or_shown(settings, "share_nested_offsets", settings.share_nested_offsets, like,
                                                 shows_shared_nested_sizes);
    layout.max_stream_name = longest_stream_name(settings, like);
    layout.blocks = block_sizes(settings, {});
    layout.marks_codec = CodecChain::parse(settings.marks_compression_codec);
    layout.index_codec = CodecChain::parse(settings.primary_key_compression_codec);
    // The newest source has seen the most ALTERs.
    layout.metadata_version = like.back()->read_unlisted("metadata_version.txt");
    // No checksum covers the file, and a server takes the table's version for a part without one.
    if (layout.metadata_version && !parse_decimal<int32_t>(*layout.metadata_version))
        layout.metadata_version.reset();
    return layout;
}

PartLayout scratch_layout(uint64_t plain_bytes) {
    const bool small = plain_bytes < ten_mebibytes;
    return {.marks = {.version = static_cast<uint8_t>(small ? 3 : 2)},
            .versions = {.string_sizes = true, .propagate = true},
            .dynamic = {.forms = {.shared_kind = SharedKind::map}},
            .shares_nested_sizes = false,
            .default_codec = CodecChain::parse(small ? "NONE" : "LZ4")};
}

GranuleLimits granule_limits(const TableDefinition& table, const PartLayout& layout) {
    return {table.settings.index_granularity,
            layout.marks.has_row_counts() ? table.settings.index_granularity_bytes : 0};
}

std::vector<OutputColumn> output_columns(const TableDefinition& table, const std::vector<std::string>& names,
                                         const PartLayout& layout) {
    std::vector<OutputColumn> columns;
    for (const std::string& name : names) {
        const ColumnDefinition* declared = table.find_column(name);
        if (declared == nullptr)
            columns.push_back({name, hidden_column_type(name), CodecChain::parse("Delta, LZ4"), layout.blocks});
        else if (declared->obstacle)
            throw Error(*declared->obstacle);
        else
            columns.push_back({name, declared->type, declared->codec, block_sizes(declared->settings, layout.blocks)});
        columns.back().form = dense_form(*columns.back().type);
        columns.back().needs_map_sizes =
            layout.versions.bucketed_maps && contains_type(*columns.back().type, TypeId::Map);
    }
    return columns;
}

void choose_sparse(const TableDefinition& table, const PartLayout& layout, const Sources& sources,
                   std::vector<OutputColumn>& columns) {
    const double threshold = sparse_threshold(table, layout);
    for (OutputColumn& column : columns) {
        const ColumnDefinition* declared = table.find_column(column.name);
        for (const Part* source : sources) {
            const std::optional<size_t> stored = source->columns->find(column.name);
            if (stored && source->sparse_info(*stored) != nullptr)
                add_counts(column.form, source->sparse_info(*stored), source->rows);
            else if (!stored && declared != nullptr && !declared->default_expression)
                add_counts(column.form, nullptr, source->rows);
        }
        decide_sparse(*column.type, layout.versions, threshold, column.form);
    }
}

void choose_sparse(const TableDefinition& table, const PartLayout& layout, const Block& sample,
                   std::vector<OutputColumn>& columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
        count_defaults(*sample.columns[i], 0, sample.rows, columns[i].form);
        decide_sparse(*columns[i].type, layout.versions, sparse_threshold(table, layout), columns[i].form);
    }
}

void collect_source_structures(const Sources& sources, const std::vector<OutputColumn>& columns,
                               DynamicStructures& structures) {
    for (const OutputColumn& column : columns) {
        if (!column.needs_map_sizes && !std::ranges::any_of(std::array{TypeId::Variant, TypeId::Dynamic, TypeId::JSON},
                                                            [&](TypeId id) { return contains_type(*column.type, id); }))
            continue;
        parallel_for(sources.size(), [&](size_t i) {
            if (const std::optional<size_t> stored = sources[i]->columns->find(column.name))
                collect_structures(*sources[i], *stored, column.needs_map_sizes, structures);
        });
    }
}

} // namespace parts
