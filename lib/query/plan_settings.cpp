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

constexpr std::string_view settings_assumed_off[] = {
    "use_query_condition_cache",  "use_skip_indexes_on_data_read", "use_statistics_for_part_pruning",
    "use_skip_indexes_for_top_k", "use_top_k_dynamic_filtering",
};

constexpr std::string_view settings_with_values[] = {
    "force_optimize_projection_name",
    "preferred_optimize_projection_name",
    "force_data_skipping_indices",
    "ignore_data_skipping_indices",
    "merge_tree_coarse_index_granularity",
    "merge_tree_min_rows_for_seek",
    "max_rows_to_read",
    "max_partitions_to_read",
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
           std::ranges::count(settings_with_values, name) != 0;
}

std::span<const PlanFlag> rewrite_flags() {
    return flags_of_rewrites;
}

PlanSettings PlanSettings::from(const std::vector<Setting>& given, PlannerVersion version) {
    const auto value_of = [&](std::string_view name, auto value) {
        for (const Setting& setting : given)
            if (setting.name == name)
                read_setting(setting, value);
        return value;
    };
    PlanSettings result{.version = version};
    for (const auto flags : {std::span<const PlanFlag>(plan_flags), rewrite_flags()})
        for (const auto& [name, member] : flags)
            result.*member = value_of(name, result.*member);
    result.force_optimize_projection_name = value_of("force_optimize_projection_name", std::string());
    result.preferred_optimize_projection_name = value_of("preferred_optimize_projection_name", std::string());
    result.force_data_skipping_indices = index_names_in(value_of("force_data_skipping_indices", std::string()));
    result.ignore_data_skipping_indices = index_names_in(value_of("ignore_data_skipping_indices", std::string()));
    result.merge_tree_coarse_index_granularity =
        value_of("merge_tree_coarse_index_granularity", result.merge_tree_coarse_index_granularity);
    result.merge_tree_min_rows_for_seek = value_of("merge_tree_min_rows_for_seek", uint64_t{0});
    if (result.merge_tree_coarse_index_granularity < 2)
        throw Error::usage("merge_tree_coarse_index_granularity must be greater than 1", "set it to 2 or more");

    result.max_rows_to_read = value_of("max_rows_to_read", uint64_t{0});
    if (!value_of("max_partitions_to_read", std::string()).starts_with('-'))
        result.max_partitions_to_read = value_of("max_partitions_to_read", uint64_t{0});

    for (const std::string_view name : settings_assumed_off)
        if (!value_of(name, false))
            result.assumed_off.emplace_back(name);
    std::set<std::string_view> seen;
    for (auto last = given.rbegin(); last != given.rend(); ++last)
        if (seen.insert(last->name).second && !is_modelled_setting(last->name) && !is_harmless_setting(last->name))
            result.unmodelled.push_back(*last);
    if (version == PlannerVersion::v26_7 &&
        std::ranges::count(given, "prefer_optimize_projection", &Setting::name) != 0)
        result.unknown = "prefer_optimize_projection";
    return result;
}

} // namespace parts
