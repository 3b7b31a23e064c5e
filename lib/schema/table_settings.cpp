#include "lib/schema/table_settings.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fmt/core.h>
#include <variant>

namespace parts {
namespace {

struct SettingMember {
    std::string_view name;
    std::variant<uint64_t TableSettings::*, bool TableSettings::*, double TableSettings::*,
                 std::string TableSettings::*>
        member;
};

#define PARTS_SETTING(name) {#name, &TableSettings::name}
constexpr SettingMember setting_members[] = {
    PARTS_SETTING(index_granularity),
    PARTS_SETTING(index_granularity_bytes),
    PARTS_SETTING(enable_mixed_granularity_parts),
    PARTS_SETTING(min_bytes_for_wide_part),
    PARTS_SETTING(min_rows_for_wide_part),
    PARTS_SETTING(min_level_for_wide_part),
    PARTS_SETTING(write_marks_for_substreams_in_compact_parts),
    PARTS_SETTING(primary_key_ratio_of_unique_prefix_values_to_skip_suffix_columns),
    PARTS_SETTING(min_compress_block_size),
    PARTS_SETTING(max_compress_block_size),
    PARTS_SETTING(compress_marks),
    PARTS_SETTING(compress_primary_key),
    PARTS_SETTING(default_compression_codec),
    PARTS_SETTING(marks_compression_codec),
    PARTS_SETTING(primary_key_compression_codec),
    PARTS_SETTING(max_file_name_length),
    PARTS_SETTING(replace_long_file_name_to_hash),
    PARTS_SETTING(escape_index_filenames),
    PARTS_SETTING(escape_variant_subcolumn_filenames),
    PARTS_SETTING(share_nested_offsets),
    PARTS_SETTING(flatten_nested),
    PARTS_SETTING(ratio_of_defaults_for_sparse_serialization),
    PARTS_SETTING(propagate_types_serialization_versions_to_nested_types),
    PARTS_SETTING(serialization_info_version),
    PARTS_SETTING(string_serialization_version),
    PARTS_SETTING(nullable_serialization_version),
    PARTS_SETTING(map_serialization_version),
    PARTS_SETTING(map_buckets_strategy),
    PARTS_SETTING(map_buckets_coefficient),
    PARTS_SETTING(map_buckets_min_avg_size),
    PARTS_SETTING(max_buckets_in_map),
    PARTS_SETTING(dynamic_serialization_version),
    PARTS_SETTING(object_serialization_version),
    PARTS_SETTING(object_shared_data_serialization_version),
    PARTS_SETTING(object_shared_data_buckets_for_compact_part),
    PARTS_SETTING(object_shared_data_buckets_for_wide_part),
    PARTS_SETTING(merge_max_dynamic_subcolumns_in_wide_part),
    PARTS_SETTING(merge_max_dynamic_subcolumns_in_compact_part),
    PARTS_SETTING(enable_block_number_column),
    PARTS_SETTING(enable_block_offset_column),
    PARTS_SETTING(part_minmax_index_columns),
    PARTS_SETTING(add_minmax_index_for_numeric_columns),
    PARTS_SETTING(add_minmax_index_for_string_columns),
    PARTS_SETTING(add_minmax_index_for_temporal_columns),
    PARTS_SETTING(add_minmax_index_for_block_number_column),
    PARTS_SETTING(add_minmax_index_for_block_offset_column),
    PARTS_SETTING(materialize_skip_indexes_on_merge),
    PARTS_SETTING(exclude_materialize_skip_indexes_on_merge),
    PARTS_SETTING(text_index_dictionary_block_size),
    PARTS_SETTING(text_index_dictionary_block_frontcoding_compression),
    PARTS_SETTING(text_index_posting_list_block_size),
    PARTS_SETTING(text_index_posting_list_codec),
    PARTS_SETTING(materialize_statistics_on_merge),
    PARTS_SETTING(auto_statistics_types),
    PARTS_SETTING(materialize_projections_on_insert),
    PARTS_SETTING(materialize_projections_on_merge),
    PARTS_SETTING(deduplicate_merge_projection_mode),
    PARTS_SETTING(lightweight_mutation_projection_mode),
    PARTS_SETTING(merge_max_block_size),
    PARTS_SETTING(allow_tuple_element_aggregation),
    PARTS_SETTING(enable_vertical_merge_algorithm),
    PARTS_SETTING(vertical_merge_algorithm_min_columns_to_activate),
    PARTS_SETTING(vertical_merge_algorithm_min_rows_to_activate),
    PARTS_SETTING(vertical_merge_algorithm_min_bytes_to_activate),
    PARTS_SETTING(allow_vertical_merges_from_compact_to_wide_parts),
    PARTS_SETTING(storage_policy),
    PARTS_SETTING(disk),
    {"allow_experimental_block_number_column", &TableSettings::enable_block_number_column},
};
#undef PARTS_SETTING

const SettingMember* find_member(std::string_view name) {
    const auto* found = std::ranges::find(setting_members, name, &SettingMember::name);
    return found == std::end(setting_members) ? nullptr : found;
}

Error wrong_setting(const Setting& setting, std::string_view kind) {
    return Error::usage(fmt::format("the setting {} takes {}, not '{}'", setting.name, kind, setting.value));
}

std::optional<double> size_unit(std::string_view unit) {
    if (unit.starts_with(' '))
        unit.remove_prefix(1);
    if (unit.ends_with('B') || unit.ends_with('b'))
        unit.remove_suffix(1);
    if (unit.empty())
        return 1;
    const size_t power = std::string_view("KMGT").find(static_cast<char>(std::toupper(static_cast<uint8_t>(unit[0]))));
    if (power == std::string::npos || (unit.size() > 1 && !equal_ignoring_case(unit.substr(1), "i")))
        return std::nullopt;
    return std::pow(unit.size() > 1 ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

} // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
    const char* end = text.data() + text.size();
    uint64_t whole = 0;
    if (const auto parsed = std::from_chars(text.data(), end, whole); parsed.ec == std::errc() && parsed.ptr == end)
        return whole;
    double number = 0;
    const auto parsed = std::from_chars(text.data(), end, number);
    const std::optional<double> unit = size_unit({parsed.ptr, end});
    if (parsed.ec != std::errc() || !unit || !(number >= 0 && number * *unit < 0x1p64))
        return std::nullopt;
    return static_cast<uint64_t>(number * *unit);
}

void read_setting(const Setting& setting, uint64_t& number) {
    const std::optional<uint64_t> value = parse_size(setting.value);
    if (!value)
        throw wrong_setting(setting, "a whole number");
    number = *value;
}

void read_setting(const Setting& setting, bool& flag) {
    flag = setting.value == "1" || equal_ignoring_case(setting.value, "true");
    if (!flag && setting.value != "0" && !equal_ignoring_case(setting.value, "false"))
        throw wrong_setting(setting, "0 or 1");
}

void read_setting(const Setting& setting, double& number) {
    const char* end = setting.value.data() + setting.value.size();
    const auto parsed = std::from_chars(setting.value.data(), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end)
        throw wrong_setting(setting, "a number");
}

void read_setting(const Setting& setting, std::string& text) {
    text = setting.value;
}

void TableSettings::apply(const std::vector<Setting>& settings) {
    for (const Setting& setting : settings) {
        const SettingMember* known = find_member(setting.name);
        if (known == nullptr) {
            std::erase_if(others, [&](const Setting& other) { return other.name == setting.name; });
            others.push_back(setting);
            continue;
        }
        std::visit([&](auto member) { read_setting(setting, this->*member); }, known->member);
        // Under its first name, if it has several.
        stated_.emplace(std::ranges::find(setting_members, known->member, &SettingMember::member)->name);
    }
    index_granularity = std::max<uint64_t>(index_granularity, 1);
}

bool TableSettings::follows(std::string_view name) {
    return find_member(name) != nullptr;
}

} // namespace parts
