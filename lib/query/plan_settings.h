#pragma once

#include "lib/query/version.h"

#include <span>

namespace parts {

/// The query settings that bear on a plan, under ClickHouse's names and with its defaults.
struct PlanSettings {
    ClickHouseVersion version = version_26_10;
    ClickHouseVersion compatibility = version_26_10; ///< Whose defaults hold: those of `version`, unless it is set.
    std::optional<int64_t> now;                      ///< No setting: what now() stands for, if not the clock.

    bool optimize_use_projections = true;
    bool optimize_use_implicit_projections = true;
    bool optimize_use_projection_filtering = true;
    bool optimize_trivial_count_query = true;
    bool optimize_read_in_order = true;
    bool optimize_aggregation_in_order = false;
    bool aggregate_functions_null_for_empty = false;
    bool apply_patch_parts = true;
    bool final = false;
    bool do_not_merge_across_partitions_select_final = false;
    bool defer_partition_pruning_after_final = true;

    bool force_optimize_projection = false;
    bool prefer_optimize_projection = false;
    bool force_primary_key = false;
    bool force_index_by_date = false;
    std::string force_optimize_projection_name;
    std::string preferred_optimize_projection_name;
    std::vector<std::string> force_data_skipping_indices;

    bool use_primary_key = true;
    bool use_partition_pruning = true;
    bool use_partition_minmax_for_primary_key_pruning = true;
    bool use_skip_indexes = true;
    bool use_skip_indexes_if_final = true;
    bool use_skip_indexes_if_final_exact_mode = true;
    bool use_skip_indexes_for_disjunctions = true;
    bool use_skip_indexes_on_data_read = true; ///< Also false where a limit on the rows needs them beforehand.
    bool use_statistics_for_part_pruning = true;
    bool use_skip_indexes_for_top_k = true;
    bool use_top_k_dynamic_filtering = true;
    bool use_top_k_dynamic_filtering_for_variable_length_types = false;
    bool exact_rows_before_limit = false;
    bool query_plan_direct_read_from_text_index = true;
    uint64_t query_plan_max_limit_for_top_k_optimization = 1000;
    uint64_t min_table_rows_to_use_projection_index = 1'000'000;
    uint64_t max_projection_rows_to_use_projection_index = 1'000'000;
    std::vector<std::string> ignore_data_skipping_indices;
    uint64_t merge_tree_coarse_index_granularity = 8;
    uint64_t merge_tree_min_rows_for_seek = 0;

    /// Given settings that are not modelled, nor known to be without effect on every plan.
    std::vector<Setting> unmodelled;
    /// A given setting that this version of ClickHouse does not have; empty if there is none.
    std::string unknown;

    bool optimize_functions_to_subcolumns = true;
    bool optimize_empty_string_comparisons = true;
    bool optimize_or_like_chain = true;
    bool optimize_rewrite_like_perfect_affix = true;
    bool optimize_rewrite_regexp_functions = true;
    bool optimize_time_filter_with_preimage = true;
    bool optimize_injective_functions_in_group_by = true;
    bool optimize_injective_functions_inside_uniq = true;
    bool optimize_rewrite_aggregate_function_with_if = true;
    bool optimize_rewrite_sum_if_to_count_if = true;
    bool optimize_arithmetic_operations_in_aggregate_functions = true;
    bool optimize_aggregators_of_group_by_keys = true;
    bool optimize_syntax_fuse_functions = true;
    bool optimize_rewrite_array_exists_to_has = true;
    bool optimize_and_compare_chain = true;
    bool optimize_redundant_comparisons = true;
    bool optimize_extract_common_expressions = true;

    uint64_t max_rows_to_read = 0;
    uint64_t max_partitions_to_read = 0;

    [[nodiscard]] bool follows_26_10() const { return version >= version_26_10; }

    /// Later settings replace earlier ones. Throws a usage Error for a value of the wrong kind.
    static PlanSettings from(std::vector<Setting> given, ClickHouseVersion version);
};

bool is_modelled_setting(std::string_view name);

struct PlanFlag {
    std::string_view name;
    bool PlanSettings::* member;
};
/// The settings that turn off a rewrite of the query.
std::span<const PlanFlag> rewrite_flags();

} // namespace parts
