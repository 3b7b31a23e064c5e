#include "cli/options/idle_settings.h"

#include "cli/views/terminal.h"
#include "lib/query/setting_classes.h"
#include "lib/schema/setting_classes.h"

#include <algorithm>

namespace parts::cli {

void warn_of_idle_settings(const Command& command, const Invocation& invocation) {
    constexpr std::string_view scan_settings[] = {"apply_deleted_mask", "use_partition_pruning", "use_primary_key",
                                                  "use_skip_indexes"};
    const auto takes = [&](std::string_view option) {
        return std::ranges::count(command.options, option, &Option::name) != 0;
    };
    for (const Setting& setting : invocation.bind_options().settings) {
        const TableSettingClass of_table = class_of_table_setting(setting.name);
        const bool of_query = is_query_setting(setting.name);
        const bool shapes_plans =
            (takes("--query-file") || invocation.has("--query-log")) && of_query && !is_harmless_setting(setting.name);
        const bool shapes_rows =
            (takes("--where") && std::ranges::count(scan_settings, setting.name) != 0) ||
            (invocation.has("--final") && setting.name == "do_not_merge_across_partitions_select_final") ||
            (takes("--to") && setting.name == "insert_allow_materialized_columns");
        if (of_table == TableSettingClass::honoured || shapes_plans || shapes_rows)
            continue;
        const bool is_known = of_query || of_table != TableSettingClass::unknown;
        print_notice("warning: the setting " + printable(setting.name) +
                     (is_known ? " has no effect on " + command.name : " is unknown"));
    }
}

} // namespace parts::cli
