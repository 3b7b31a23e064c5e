#pragma once

#include "lib/sql/ast.h"

#include <set>

namespace parts {

/// The MergeTree settings that the program follows, under ClickHouse's names and with its defaults.
/// setting_classes.cpp accounts for all the others.
struct TableSettings {
    // Granules and the kind of part.
    uint64_t index_granularity = 8192; ///< Never 0.
    uint64_t index_granularity_bytes = 10 << 20;
    bool enable_mixed_granularity_parts = true;
    uint64_t min_bytes_for_wide_part = 10 << 20;
    uint64_t min_rows_for_wide_part = 0;
    uint64_t min_level_for_wide_part = 0;
    bool write_marks_for_substreams_in_compact_parts = true;
    double primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns = 0.9;

    // Compression.
    uint64_t min_compress_block_size = 0;
    uint64_t max_compress_block_size = 0;
    bool compress_marks = true;
    bool compress_primary_key = true;
    std::string default_compression_codec;
    std::string marks_compression_codec = "ZSTD(3)";
    std::string primary_key_compression_codec = "ZSTD(3)";

    // File names.
    uint64_t max_file_name_length = 127;
    bool replace_long_file_name_to_hash = true;
    bool escape_index_filenames = true;
    bool escape_variant_subcolumn_filenames = true;
    bool share_nested_offsets = true;
    /// Not a table's setting, but that of the query which created it.
    bool flatten_nested = true;

    // Serializations. An empty version leaves the choice to the sources.
    double ratio_of_defaults_for_sparse_serialization = 0.9375;
    bool propagate_types_serialization_versions_to_nested_types = true;
    std::string serialization_info_version;
    std::string string_serialization_version;
    std::string nullable_serialization_version;
    std::string map_serialization_version;
    std::string map_buckets_strategy = "sqrt";
    double map_buckets_coefficient = 1;
    uint64_t map_buckets_min_avg_size = 32;
    uint64_t max_buckets_in_map = 32;
    std::string dynamic_serialization_version;
    std::string object_serialization_version;
    std::string object_shared_data_serialization_version;
    uint64_t object_shared_data_buckets_for_compact_part = 8;
    uint64_t object_shared_data_buckets_for_wide_part = 32;
    std::string merge_max_dynamic_subcolumns_in_wide_part = "auto";
    std::string merge_max_dynamic_subcolumns_in_compact_part = "auto";

    // Hidden columns.
    bool enable_block_number_column = false;
    bool enable_block_offset_column = false;
    std::string part_minmax_index_columns = "partition_key_only";

    // Skip indexes and statistics.
    bool add_minmax_index_for_numeric_columns = false;
    bool add_minmax_index_for_string_columns = false;
    bool add_minmax_index_for_temporal_columns = false;
    bool add_minmax_index_for_block_number_column = false;
    bool add_minmax_index_for_block_offset_column = false;
    bool materialize_skip_indexes_on_merge = true;
    std::string exclude_materialize_skip_indexes_on_merge;
    uint64_t text_index_dictionary_block_size = 512;
    bool text_index_dictionary_block_frontcoding_compression = true;
    uint64_t text_index_posting_list_block_size = 1 << 20;
    std::string text_index_posting_list_codec = "none";
    bool materialize_statistics_on_merge = true;
    std::string auto_statistics_types = "basic, uniq_v2";

    // Projections.
    bool materialize_projections_on_insert = true;
    bool materialize_projections_on_merge = false;
    std::string deduplicate_merge_projection_mode = "throw";
    std::string lightweight_mutation_projection_mode = "throw";

    // Merging.
    uint64_t merge_max_block_size = 8192;
    bool allow_tuple_element_aggregation = false;
    bool enable_vertical_merge_algorithm = true;
    uint64_t vertical_merge_algorithm_min_columns_to_activate = 11;
    uint64_t vertical_merge_algorithm_min_rows_to_activate = 131072;
    uint64_t vertical_merge_algorithm_min_bytes_to_activate = 0;
    bool allow_vertical_merges_from_compact_to_wide_parts = true;

    // Disks.
    std::string storage_policy = "default";
    std::string disk;

    /// The settings that were given and have no member here.
    std::vector<Setting> others;

    /// Later values replace earlier ones. Throws a usage Error for a value of the wrong kind.
    void apply(const std::vector<Setting>& settings);
    /// Whether the setting was given, rather than left at ClickHouse's default.
    [[nodiscard]] bool is_stated(std::string_view name) const { return stated_.contains(name); }
    /// Whether the name is that of a member.
    static bool follows(std::string_view name);

private:
    std::set<std::string, std::less<>> stated_;
};

// Each throws a usage Error for a value of another kind. A whole number may have a size's unit.
void read_setting(const Setting& setting, uint64_t& number);
void read_setting(const Setting& setting, bool& flag);
void read_setting(const Setting& setting, double& number);
void read_setting(const Setting& setting, std::string& text);

/// "4096", "64MiB", "1.5G". As in ClickHouse, K, M, G and T count in thousands, and Ki, Mi, Gi and Ti in 1024s.
std::optional<uint64_t> parse_size(std::string_view text);

} // namespace parts
