#include "lib/scan/request.h"

#include "formats/base/quoting.h"

#include <algorithm>

namespace parts {

void ScanRequest::apply(const std::vector<Setting>& settings) {
    bool apply_deleted_mask = deleted == DeletedRows::drop;
    const std::pair<std::string_view, bool*> flags[] = {
        {"apply_deleted_mask", &apply_deleted_mask},
        {"use_partition_pruning", &indexes.use_partition_pruning},
        {"use_primary_key", &indexes.use_primary_key},
        {"use_skip_indexes", &indexes.use_skip_indexes},
        {"do_not_merge_across_partitions_select_final", &do_not_merge_across_partitions_select_final}};
    for (const Setting& setting : settings)
        for (const auto& [name, flag] : flags)
            if (setting.name == name)
                read_setting(setting, *flag);
    deleted = apply_deleted_mask ? DeletedRows::drop : DeletedRows::keep;
}

std::vector<std::string> parse_column_names(std::string_view list) {
    std::vector<std::string> names;
    for (size_t at = 0; at < list.size(); ++at) {
        at = std::min(list.find_first_not_of(' ', at), list.size());
        if (list.substr(at).starts_with('`')) {
            names.push_back(unquote(list, at));
            at = std::min(list.find(',', at), list.size());
        } else {
            const size_t end = std::min(list.find(',', at), list.size());
            names.emplace_back(list.substr(at, end - at));
            at = end;
        }
    }
    return names;
}

} // namespace parts
