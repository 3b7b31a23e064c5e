#pragma once

#include "lib/sql/ast.h"

#include <span>

namespace parts {

/// Whose rules a plan follows.
enum class PlannerVersion : uint8_t { v26_7, v26_10 };

inline std::string_view version_name(PlannerVersion version) {
    return version == PlannerVersion::v26_7 ? "26.7" : "26.10";
}

/// The query settings that bear on a plan, under ClickHouse's names and with its defaults.
struct PlanSettings {
    PlannerVersion version = PlannerVersion::v26_10;
    std::optional<int64_t> now; ///< No setting: what now() stands for, if not the clock.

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
    bool use_skip_indexes_on_data_read = false; ///< Assumed off, as in ClickHouse's own EXPLAIN.
    std::vector<std::string> ignore_data_skipping_indices;
    uint64_t merge_tree_coarse_index_granularity = 8;
    uint64_t merge_tree_min_rows_for_seek = 0;

    /// Settings that are on by default but taken as off, since their effect does not show in index files.
    std::vector<std::string> assumed_off;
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

    /// Later settings replace earlier ones. Throws a usage Error for a value of the wrong kind.
    static PlanSettings from(const std::vector<Setting>& given, PlannerVersion version);
};

bool is_modelled_setting(std::string_view name);

struct PlanFlag {
    std::string_view name;
    bool PlanSettings::* member;
};
/// The settings that turn off a rewrite of the query.
std::span<const PlanFlag> rewrite_flags();

} // namespace parts
