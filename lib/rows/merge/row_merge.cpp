#include "lib/rows/merge/row_merge.h"

#include "lib/rows/merge/ttl.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <unordered_set>

// Must agree with ClickHouse's MergeTask (extractMergingAndGatheringColumns).

namespace parts {

bool needs_whole_rows(const TableDefinition& table, const RowRule& rule) {
    return rule.combines_rows() || rule.engine == Engine::graphite || !rule.deduplicate_by.empty() ||
           (rule.expire_at && has_group_by_ttl(table));
}

bool tells_sources_apart(const RowRule& rule, const Sources& sources) {
    return rule.engine == Engine::collapsing && std::ranges::any_of(sources, [](const Part* source) {
               return source->name.level != 0 || source->columns->find(std::string(merged_source_column));
           });
}

std::vector<std::string> merging_columns(const TableDefinition& table, const Sources& sources, const RowRule& rule,
                                         const std::vector<std::string>& output) {
    std::vector<std::string> names;
    std::unordered_set<std::string> known;
    const auto add = [&](const std::string& name) {
        if (!name.empty() && known.insert(name).second)
            names.push_back(name);
    };
    if (needs_whole_rows(table, rule))
        std::ranges::for_each(output, add);
    std::ranges::for_each(table.sorting_key.columns, add, &NameAndType::name);
    if (rule.engine != Engine::ordinary)
        std::ranges::for_each(std::array{table.engine.sign, table.engine.version, table.engine.is_deleted}, add);
    if (rule.expire_at)
        std::ranges::for_each(ttl_columns(table), add);
    if (std::ranges::any_of(sources, [](const Part* source) { return has_row_mask(*source); }))
        add(std::string(row_exists_column));
    if (tells_sources_apart(rule, sources))
        add(std::string(merged_source_column));
    return names;
}

} // namespace parts
