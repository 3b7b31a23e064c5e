#include "lib/query/plan_settings.h"

#include "formats/base/error.h"
#include "lib/query/setting_classes.h"
#include "lib/schema/table_settings.h"
#include "lib/sql/token_cursor.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

constexpr PlanFlag plan_flags[] = {
    {"optimize_use_projections", &PlanSettings::optimize_use_projections},
    {"allow_experimental_projection_optimization", &PlanSettings::optimize_use_projections},
    {"optimize_use_implicit_projections", &PlanSettings::optimize_use_implicit_projections},
    {"optimize_use_projection_filtering", &PlanSettings::optimize_use_projection_filtering},
    {"optimize_trivial_count_query", &PlanSettings::optimize_trivial_count_query},
    {"optimize_read_in_order", &PlanSettings::optimize_read_in_order},
    {"optimize_aggregation_in_order", &PlanSettings::optimize_aggregation_in_order},
    {"aggregate_functions_null_for_empty", &PlanSettings::aggregate_functions_null_for_empty},
    {"apply_patch_parts", &PlanSettings::apply_patch_parts},
    {"final", &PlanSettings::final},
    {"do_not_merge_across_partitions_select_final", &PlanSettings::do_not_merge_across_partitions_select_final},
    {"use_skip_indexes_if_final_exact_mode", &PlanSettings::use_skip_indexes_if_final_exact_mode},
    {"force_optimize_projection", &PlanSettings::force_optimize_projection},
    {"prefer_optimize_projection", &PlanSettings::prefer_optimize_projection},
    {"force_primary_key", &PlanSettings::force_primary_key},
    {"force_index_by_date", &PlanSettings::force_index_by_date},
    {"optimize_rewrite_array_exists_to_has", &PlanSettings::optimize_rewrite_array_exists_to_has},
    {"optimize_and_compare_chain", &PlanSettings::optimize_and_compare_chain},
    {"optimize_redundant_comparisons", &PlanSettings::optimize_redundant_comparisons},
    {"optimize_extract_common_expressions", &PlanSettings::optimize_extract_common_expressions},
    {"use_primary_key", &PlanSettings::use_primary_key},
    {"use_partition_pruning", &PlanSettings::use_partition_pruning},
    {"use_partition_key", &PlanSettings::use_partition_pruning},
    {"use_partition_minmax_for_primary_key_pruning", &PlanSettings::use_partition_minmax_for_primary_key_pruning},
    {"use_skip_indexes", &PlanSettings::use_skip_indexes},
    {"use_skip_indexes_if_final", &PlanSettings::use_skip_indexes_if_final},
    {"use_skip_indexes_for_disjunctions", &PlanSettings::use_skip_indexes_for_disjunctions},
    {"use_skip_indexes_on_data_read", &PlanSettings::use_skip_indexes_on_data_read},
    {"use_statistics_for_part_pruning", &PlanSettings::use_statistics_for_part_pruning},
    {"use_skip_indexes_for_top_k", &PlanSettings::use_skip_indexes_for_top_k},
    {"use_top_k_dynamic_filtering", &PlanSettings::use_top_k_dynamic_filtering},
    {"use_top_k_dynamic_filtering_for_variable_length_types",
     &PlanSettings::use_top_k_dynamic_filtering_for_variable_length_types},
    {"exact_rows_before_limit", &PlanSettings::exact_rows_before_limit},
    {"query_plan_direct_read_from_text_index", &PlanSettings::query_plan_direct_read_from_text_index},
    {"defer_partition_pruning_after_final", &PlanSettings::defer_partition_pruning_after_final},
};

constexpr PlanFlag flags_of_rewrites[] = {
    {"optimize_functions_to_subcolumns", &PlanSettings::optimize_functions_to_subcolumns},
    {"optimize_empty_string_comparisons", &PlanSettings::optimize_empty_string_comparisons},
    {"optimize_or_like_chain", &PlanSettings::optimize_or_like_chain},
    {"optimize_rewrite_like_perfect_affix", &PlanSettings::optimize_rewrite_like_perfect_affix},
    {"optimize_rewrite_regexp_functions", &PlanSettings::optimize_rewrite_regexp_functions},
    {"optimize_time_filter_with_preimage", &PlanSettings::optimize_time_filter_with_preimage},
    {"optimize_injective_functions_in_group_by", &PlanSettings::optimize_injective_functions_in_group_by},
    {"optimize_injective_functions_inside_uniq", &PlanSettings::optimize_injective_functions_inside_uniq},
    {"optimize_rewrite_aggregate_function_with_if", &PlanSettings::optimize_rewrite_aggregate_function_with_if},
    {"optimize_rewrite_sum_if_to_count_if", &PlanSettings::optimize_rewrite_sum_if_to_count_if},
    {"optimize_arithmetic_operations_in_aggregate_functions",
     &PlanSettings::optimize_arithmetic_operations_in_aggregate_functions},
    {"optimize_aggregators_of_group_by_keys", &PlanSettings::optimize_aggregators_of_group_by_keys},
    {"optimize_syntax_fuse_functions", &PlanSettings::optimize_syntax_fuse_functions},
};

struct PlanNumber {
    std::string_view name;
    uint64_t PlanSettings::* member;
};

constexpr PlanNumber plan_numbers[] = {
    {"merge_tree_coarse_index_granularity", &PlanSettings::merge_tree_coarse_index_granularity},
    {"merge_tree_min_rows_for_seek", &PlanSettings::merge_tree_min_rows_for_seek},
    {"max_rows_to_read", &PlanSettings::max_rows_to_read},
    {"query_plan_max_limit_for_top_k_optimization", &PlanSettings::query_plan_max_limit_for_top_k_optimization},
    {"min_table_rows_to_use_projection_index", &PlanSettings::min_table_rows_to_use_projection_index},
    {"max_projection_rows_to_use_projection_index", &PlanSettings::max_projection_rows_to_use_projection_index},
};

constexpr std::string_view settings_with_values[] = {
    "force_optimize_projection_name",
    "preferred_optimize_projection_name",
    "force_data_skipping_indices",
    "ignore_data_skipping_indices",
    "max_partitions_to_read",
    "max_rows_to_read_leaf",
    "read_overflow_mode",
    "read_overflow_mode_leaf",
    "compatibility",
};

std::vector<std::string> index_names_in(const std::string& list) {
    TokenCursor in(list);
    std::vector<std::string> names;
    while (!in.at_end())
        if (!in.accept(","))
            names.push_back(in.peek().kind == TokenKind::string ? in.take_string() : in.take_name());
    return names;
}

} // namespace

bool is_modelled_setting(std::string_view name) {
    return std::ranges::count(plan_flags, name, &PlanFlag::name) != 0 ||
           std::ranges::count(flags_of_rewrites, name, &PlanFlag::name) != 0 ||
           std::ranges::count(plan_numbers, name, &PlanNumber::name) != 0 ||
           std::ranges::count(settings_with_values, name) != 0;
}

std::span<const PlanFlag> rewrite_flags() {
    return flags_of_rewrites;
}

PlanSettings PlanSettings::from(std::vector<Setting> given, ClickHouseVersion version) {
    const auto value_of = [&](std::string_view name, auto value) {
        for (const Setting& setting : given)
            if (setting.name == name)
                read_setting(setting, value);
        return value;
    };
    PlanSettings result{.version = version, .compatibility = version};
    if (const std::string earlier = value_of("compatibility", std::string()); !earlier.empty())
        result.compatibility = std::min(version, ClickHouseVersion::parse(earlier));
    const std::vector<Setting> defaults = earlier_defaults(result.compatibility);
    given.insert(given.begin(), defaults.begin(), defaults.end());
    for (const auto& [name, member] : plan_numbers)
        result.*member = value_of(name, result.*member);
    for (const auto flags : {std::span<const PlanFlag>(plan_flags), rewrite_flags()})
        for (const auto& [name, member] : flags)
            result.*member = value_of(name, result.*member);
    result.force_optimize_projection_name = value_of("force_optimize_projection_name", std::string());
    result.preferred_optimize_projection_name = value_of("preferred_optimize_projection_name", std::string());
    result.force_data_skipping_indices = index_names_in(value_of("force_data_skipping_indices", std::string()));
    result.ignore_data_skipping_indices = index_names_in(value_of("ignore_data_skipping_indices", std::string()));
    if (result.merge_tree_coarse_index_granularity < 2)
        throw Error::usage("merge_tree_coarse_index_granularity must be greater than 1", "set it to 2 or more");

    const auto throws_past = [&](std::string_view limit, std::string_view mode) {
        return value_of(limit, uint64_t{0}) != 0 && value_of(mode, std::string("throw")) == "throw";
    };
    if (throws_past("max_rows_to_read", "read_overflow_mode") ||
        throws_past("max_rows_to_read_leaf", "read_overflow_mode_leaf"))
        result.use_skip_indexes_on_data_read = false;
    if (!value_of("max_partitions_to_read", std::string()).starts_with('-'))
        result.max_partitions_to_read = value_of("max_partitions_to_read", uint64_t{0});

    std::set<std::string_view> seen;
    for (auto last = given.rbegin(); last != given.rend(); ++last)
        if (seen.insert(last->name).second && !is_modelled_setting(last->name) && !is_harmless_setting(last->name))
            result.unmodelled.push_back(*last);
    if (!result.follows_26_10() && std::ranges::count(given, "prefer_optimize_projection", &Setting::name) != 0)
        result.unknown = "prefer_optimize_projection";
    return result;
}

} // namespace parts
