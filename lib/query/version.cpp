#include "lib/query/version.h"

#include "formats/base/error.h"

#include <charconv>
#include <fmt/core.h>

namespace parts {
namespace {

constexpr std::pair<std::string_view, ClickHouseVersion> turned_on_in[] = {
    {"optimize_extract_common_expressions", {25, 1}},
    {"optimize_and_compare_chain", {25, 2}},
    {"optimize_use_projection_filtering", {25, 6}},
    {"use_skip_indexes_if_final", {25, 6}},
    {"use_skip_indexes_if_final_exact_mode", {25, 6}},
    {"optimize_rewrite_regexp_functions", {25, 8}},
    {"optimize_empty_string_comparisons", {25, 10}},
    {"optimize_rewrite_like_perfect_affix", {25, 10}},
    {"use_skip_indexes_for_disjunctions", {25, 12}},
    {"use_skip_indexes_on_data_read", {26, 2}},
    {"defer_partition_pruning_after_final", {26, 3}},
    {"optimize_syntax_fuse_functions", {26, 3}},
    {"optimize_rewrite_array_exists_to_has", {26, 4}},
    {"use_statistics_for_part_pruning", {26, 4}},
    {"use_skip_indexes_for_top_k", {26, 5}},
    {"use_top_k_dynamic_filtering", {26, 5}},
    {"optimize_or_like_chain", {26, 7}},
    {"optimize_redundant_comparisons", {26, 7}},
    {"use_partition_minmax_for_primary_key_pruning", {26, 7}},
};

} // namespace

ClickHouseVersion ClickHouseVersion::parse(std::string_view text) {
    constexpr unsigned months = 12;
    const std::string_view digits = text.substr(text.starts_with('v') ? 1 : 0);
    const char* const end = digits.data() + digits.size();
    ClickHouseVersion version;
    const char* next = std::from_chars(digits.data(), end, version.year).ptr;
    if (next != end && *next == '.')
        next = std::from_chars(next + 1, end, version.month).ptr;
    if (version.year == 0 || version.month == 0 || version.month > months ||
        (next != end && *next != '.' && *next != '-'))
        throw Error::usage(fmt::format("'{}' is no version of ClickHouse", text),
                           "give what SELECT version() prints, or its first two numbers");
    return version;
}

std::string ClickHouseVersion::text() const {
    return fmt::format("{}.{}", year, month);
}

std::vector<Setting> earlier_defaults(ClickHouseVersion version) {
    std::vector<Setting> settings;
    for (const auto& [name, since] : turned_on_in)
        if (version < since)
            settings.push_back({std::string(name), "0"});
    return settings;
}

} // namespace parts
