#include "lib/schema/setting_classes.h"

#include "lib/schema/table_settings.h"

#include <algorithm>

// The MergeTree settings of ClickHouse 26.7 that TableSettings does not follow. A space ends each name.

namespace parts {
namespace {

/// They choose between forms that hold the same rows, all of which a server reads whatever their value.
constexpr std::string_view equal_forms =
    "apply_patches_on_merge assign_part_uuids compress_per_column_in_compact_parts "
    "compute_exact_num_defaults_for_sparse_columns marks_compress_block_size merge_max_block_size_bytes "
    "min_bytes_for_full_part_storage min_level_for_full_part_storage min_rows_for_full_part_storage "
    "packed_skip_index_max_bytes primary_key_compress_block_size use_compact_variant_discriminators_serialization "
    "use_const_adaptive_granularity ";

/// They say what CREATE and ALTER accept.
constexpr std::string_view of_definitions =
    "allow_coalescing_columns_in_partition_or_order_key allow_commit_order_projection "
    "allow_dimensions_outside_sorting_key allow_experimental_replacing_merge_with_cleanup "
    "allow_experimental_text_index_phrase_search allow_floating_point_partition_key allow_minmax_index_for_json "
    "allow_nullable_key allow_part_offset_column_in_projections allow_summing_columns_in_partition_or_order_key "
    "allow_suspicious_indices alter_column_secondary_index_mode check_sample_column_is_correct "
    "compatibility_allow_sampling_expression_not_in_primary_key "
    "enforce_index_structure_match_on_partition_manipulation max_files_to_modify_in_alter_columns "
    "max_files_to_remove_in_alter_columns max_projections min_index_granularity_bytes ";

/// They act on inserted rows and parts only.
constexpr std::string_view of_inserts =
    "add_implicit_sign_column_constraint_for_collapsing_engine async_insert dead_blobs_to_delay_insert "
    "dead_blobs_to_throw_insert deduplication_hashes_cache_update_wait_ms fsync_after_insert "
    "inactive_parts_to_delay_insert inactive_parts_to_throw_insert map_serialization_version_for_zero_level_parts "
    "max_avg_part_size_for_too_many_parts max_delay_to_insert max_parts_in_total min_delay_to_insert_ms "
    "min_free_disk_bytes_to_perform_insert min_free_disk_ratio_to_perform_insert non_replicated_deduplication_window "
    "object_shared_data_serialization_version_for_zero_level_parts optimize_row_order parts_to_delay_insert "
    "parts_to_throw_insert ";

/// They say when a server works, and with what threads, caches and limits.
constexpr std::string_view of_the_server =
    "adaptive_write_buffer_initial_size allow_reduce_blocking_parts_task allow_remote_fs_zero_copy_replication "
    "always_fetch_merged_part always_use_copy_instead_of_hardlinks async_block_ids_cache_update_wait_ms "
    "background_task_preferred_step_execution_time_ms cache_populated_by_fetch "
    "cache_populated_by_fetch_filename_regexp clone_replica_zookeeper_create_get_part_batch_size "
    "columns_and_secondary_indices_sizes_lazy_calculation columns_to_prewarm_mark_cache "
    "compact_parts_max_bytes_to_buffer compact_parts_max_granules_to_buffer "
    "compact_parts_merge_max_bytes_to_prefetch_part concurrent_part_removal_threshold "
    "concurrent_part_removal_threshold_for_remote_disk detach_not_byte_identical_parts "
    "detach_old_local_parts_when_cloning_replica disable_detach_partition_for_zero_copy_replication "
    "disable_fetch_partition_for_zero_copy_replication disable_freeze_partition_for_zero_copy_replication "
    "enable_index_granularity_compression enable_max_bytes_limit_for_min_age_to_force_merge "
    "enable_replacing_merge_with_cleanup_for_min_age_to_force_merge enable_the_endpoint_id_with_zookeeper_name_prefix "
    "exclude_deleted_rows_for_part_size_in_merge execute_merges_on_single_replica_time_threshold "
    "finished_mutations_to_keep force_read_through_cache_for_merges fsync_part_directory initialization_retry_period "
    "load_existing_rows_count_for_old_parts lock_acquire_timeout_for_background_operations "
    "materialize_ttl_recalculate_only max_bytes_to_merge_at_max_space_in_pool max_bytes_to_merge_at_min_space_in_pool "
    "max_cleanup_delay_period max_concurrent_queries max_delay_to_mutate_ms "
    "max_merge_delayed_streams_for_parallel_write max_merge_selecting_sleep_ms max_number_of_merges_with_ttl_in_pool "
    "max_number_of_mutations_for_replica max_partitions_to_read max_parts_to_merge_at_once "
    "max_suspicious_broken_parts max_suspicious_broken_parts_bytes max_uncompressed_bytes_in_patches "
    "merge_max_bytes_to_prewarm_cache merge_total_max_bytes_to_prewarm_cache "
    "merge_tree_clear_old_parts_interval_seconds merge_tree_clear_old_temporary_directories_interval_seconds "
    "merge_with_recompression_ttl_timeout merge_with_ttl_timeout merge_workload min_absolute_delay_to_close "
    "min_age_to_force_merge_on_partition_only min_age_to_force_merge_seconds min_bytes_to_prewarm_caches "
    "min_bytes_to_rebalance_partition_over_jbod min_columns_to_activate_adaptive_write_buffer "
    "min_compressed_bytes_to_fsync_after_fetch min_compressed_bytes_to_fsync_after_merge min_delay_to_mutate_ms "
    "min_marks_to_honor_max_concurrent_queries min_merge_bytes_to_use_direct_io min_parts_to_merge_at_once "
    "min_relative_delay_to_close min_relative_delay_to_measure min_rows_to_fsync_after_merge mutation_workload "
    "notify_newest_block_number old_parts_lifetime part_moves_between_shards_delay_seconds "
    "part_moves_between_shards_enable prefer_fetch_merged_part_size_threshold prefer_fetch_merged_part_time_threshold "
    "prewarm_mark_cache prewarm_primary_key_cache primary_key_lazy_load reduce_blocking_parts_sleep_ms "
    "refresh_parts_interval refresh_statistics_interval remove_empty_parts remove_rolled_back_parts_immediately "
    "remove_unused_patch_parts search_orphaned_parts_disks simultaneous_parts_removal_limit "
    "sleep_before_commit_local_part_in_replicated_table_ms sleep_before_loading_outdated_parts_ms "
    "temporary_directories_lifetime try_fetch_recompressed_part_timeout ttl_only_drop_parts "
    "use_adaptive_write_buffer_for_dynamic_subcolumns use_minimalistic_checksums_in_zookeeper "
    "use_minimalistic_part_header_in_zookeeper use_primary_key_cache vertical_merge_optimize_lightweight_delete "
    "vertical_merge_optimize_ttl_delete vertical_merge_remote_filesystem_prefetch "
    "wait_for_unique_parts_send_before_shutdown_ms zookeeper_session_expiration_check_period ";

/// Servers accept and ignore them.
constexpr std::string_view obsolete =
    "allow_experimental_reverse_key check_delay_period clean_deleted_rows kill_delay_period "
    "kill_delay_period_random_add kill_threads max_digestion_size_per_segment max_part_loading_threads "
    "max_part_removal_threads merge_tree_clear_old_broken_detached_parts_ttl_timeout_seconds "
    "merge_tree_enable_clear_old_broken_detached min_bytes_for_compact_part min_relative_delay_to_yield_leadership "
    "min_rows_for_compact_part use_async_block_ids_cache use_metadata_cache write_final_mark ";

/// Whole families of the same kind as `of_the_server`.
constexpr std::string_view server_families[] = {
    "shared_merge_tree_", "replicated_",      "max_replicated_",  "min_replicated_",    "zero_copy_",
    "remote_fs_",         "merge_selector_",  "merge_selecting_", "max_postpone_time_", "number_of_",
    "write_ahead_log_",   "in_memory_parts_", "cleanup_",         "fault_probability_", "distributed_index_analysis_"};

/// The table's files are not its server's to change.
constexpr std::string_view of_foreign_files = "table_disk table_readonly ";

bool lists(std::string_view names, std::string_view name) {
    for (size_t end = 0; (end = names.find(' ')) != std::string_view::npos; names.remove_prefix(end + 1))
        if (names.substr(0, end) == name)
            return true;
    return false;
}

} // namespace

TableSettingClass class_of_table_setting(std::string_view name) {
    if (TableSettings::follows(name))
        return TableSettingClass::honoured;
    if (lists(of_foreign_files, name))
        return TableSettingClass::refused_in_place;
    for (const std::string_view names : {equal_forms, of_definitions, of_inserts, of_the_server, obsolete})
        if (lists(names, name))
            return TableSettingClass::without_effect;
    const auto is_family = [&](std::string_view prefix) { return name.starts_with(prefix); };
    return std::ranges::any_of(server_families, is_family) ? TableSettingClass::without_effect
                                                           : TableSettingClass::unknown;
}

} // namespace parts
