#include "lib/merge/result_size.h"

#include "lib/rows/merge/many_parts.h"
#include "lib/rows/merge/ttl.h"
#include "lib/scan/bound_scan.h"

#include <algorithm>

namespace parts {
namespace {

uint64_t bytes_for_rows(uint64_t bytes, uint64_t rows, uint64_t of_rows) {
    return of_rows == 0 ? 0 : static_cast<uint64_t>(__uint128_t{bytes} * rows / of_rows);
}

/// Each row stays or goes by itself, so no order is needed.
ResultSize count_part_by_part(const TableDefinition& table, const Sources& sources, const RowRule& rule) {
    ResultSize size;
    for (const Part* source : sources) {
        uint64_t rows = source->rows;
        if (rule.expire_at || has_row_mask(*source)) {
            rows = 0;
            const auto names = rule.expire_at ? ttl_columns(table) : std::vector<std::string>();
            for_each_stored_batch(&table, {source}, names, [&](const Block& block) {
                rows +=
                    rule.expire_at ? std::ranges::count(surviving_rows(table, block, *rule.expire_at), 1) : block.rows;
            });
        }
        size.rows += rows;
        size.bytes += bytes_for_rows(source->bytes_on_disk(), rows, source->rows);
    }
    return size;
}

} // namespace

ResultSize count_result(const TableDefinition& table, const Sources& sources, RowRule rule) {
    if (rule.expire_all)
        return {};
    // These leave one row for each key, whatever the other columns hold.
    if ((rule.engine == Engine::aggregating || rule.engine == Engine::coalescing) && !rule.expire_at &&
        rule.deduplicate_by.empty())
        rule.engine = table.sorting_key.empty() ? Engine::ordinary : Engine::replacing;
    if (rule.engine == Engine::ordinary && !needs_whole_rows(table, rule))
        return count_part_by_part(table, sources, rule);
    const std::unique_ptr<RowSource> merged =
        merge_many_parts(table, rule, sources, merging_columns(table, {}, rule, stored_column_names(table)));
    uint64_t rows = 0;
    while (const std::optional<Block> block = merged->next())
        rows += block->rows;
    uint64_t source_rows = 0;
    uint64_t source_bytes = 0;
    for (const Part* source : sources) {
        source_rows += source->rows;
        source_bytes += source->bytes_on_disk();
        source->drop_cache();
    }
    return {rows, bytes_for_rows(source_bytes, rows, source_rows)};
}

} // namespace parts
