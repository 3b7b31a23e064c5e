#include "lib/plan/hypothetical/hypothetical_projection.h"

#include "formats/base/memory.h"
#include "formats/base/workers.h"
#include "lib/build/layout.h"
#include "lib/plan/hypothetical/row_size.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/projection_rows.h"
#include "lib/rows/sort/row_sorter.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <fmt/core.h>
#include <mutex>

namespace parts {
namespace {

std::vector<std::string> key_inputs(const ProjectionDefinition& projection) {
    std::vector<ExprPtr> needed = projection_key(projection);
    if (projection.where)
        needed.push_back(projection.where);
    return names_of(required_columns(needed));
}

void feed_key_rows(const TableIndexes& table, const Part& part, const ProjectionDefinition& projection,
                   RowSorter& sorter) {
    for (PartBatches rows(part, table.definition.get(), key_inputs(projection));
         std::optional<Block> block = rows.next();) {
        const Block selected = selected_rows(projection, std::move(*block));
        Block key;
        for (const ExprPtr& column : projection_key(projection))
            key.add("", without_low_cardinality(*evaluate(*column, selected)));
        sorter.add(std::move(key));
    }
    part.drop_cache();
}

bool would_be_compact(const TableDefinition& table, const RowSize& row, uint64_t rows) {
    const auto bytes = static_cast<uint64_t>(row.plain_bytes * static_cast<double>(rows));
    return table.settings.index_granularity_bytes != 0 &&
           is_too_small_for_wide(table.settings, {.bytes = bytes, .rows = rows, .level = UINT32_MAX});
}

/// Lays the sorted rows out in granules as a part writer would, and keeps the keys at the marks.
SparseIndex index_of_sorted_rows(RowSource& sorted, const std::vector<TypePtr>& types, const TableDefinition& table,
                                 const RowSize& size) {
    const uint64_t granule =
        GranuleLimits{table.settings.index_granularity, table.settings.index_granularity_bytes}.rows_for(
            size.plain_bytes);
    std::vector<Column> keys;
    for (const TypePtr& type : types)
        keys.emplace_back(without_low_cardinality(type));
    std::vector<Column> last = keys;
    std::vector<uint64_t> starts;
    uint64_t rows = 0;
    while (const std::optional<Block> block = sorted.next()) {
        Buffer<uint32_t> at_marks;
        for (uint64_t start = starts.size() * granule; start < rows + block->rows; start += granule)
            at_marks.push_back(static_cast<uint32_t>(starts.emplace_back(start) - rows));
        for (size_t column = 0; column < keys.size(); ++column) {
            keys[column].append_rows(*block->columns[column], at_marks);
            last[column] = slice(*block->columns[column], block->rows - 1, block->rows);
        }
        rows += block->rows;
    }
    // A compact part joins a tail of less than half a granule to the granule before.
    if (starts.size() > 1 && 2 * (rows - starts.back()) < granule && would_be_compact(table, size, rows))
        starts.pop_back();
    for (size_t column = 0; column < keys.size(); ++column) {
        keys[column] = slice(keys[column], 0, starts.size());
        if (table.settings.index_granularity_bytes != 0)
            keys[column].append(last[column]);
    }
    starts.push_back(rows);
    return SparseIndex::of(std::move(keys), std::move(starts), unique_prefix_ratio(table));
}

/// MATERIALIZE PROJECTION rewrites a compact part's delete mask, which in mode `drop` drops the projection again.
bool would_stay_uncovered(const Part& part, const TableDefinition& table) {
    return part.is_compact() && part.columns->find(std::string(row_exists_column)) &&
           table.settings.lightweight_mutation_projection_mode == "drop";
}

ProjectionPart hypothetical_part(const TableIndexes& table, size_t part, const ProjectionDefinition& projection,
                                 const RowSize& size, uint64_t sorting_memory) {
    if (would_stay_uncovered(table.parts[part], *table.definition))
        return {};
    ProjectionPart result{ProjectionPart::State::whole};
    if (projection_key(projection).empty()) {
        result.index.granule_starts.push_back(1);
    } else {
        SortOptions options{.memory_bytes = sorting_memory,
                            .scratch_file = temporary_scratch_file(),
                            .reduce = projection.is_aggregate ? first_of_each_group : nullptr};
        std::vector<TypePtr> types;
        for (const ExprPtr& column : projection_key(projection)) {
            options.key.push_back({types.size()});
            types.push_back(type_of(*column));
        }
        RowSorter sorter(std::move(options));
        feed_key_rows(table, table.parts[part], projection, sorter);
        result.index = index_of_sorted_rows(sorter, types, *projection.table, size);
    }
    result.bytes = static_cast<uint64_t>(size.stored_bytes * static_cast<double>(result.index.granule_starts.back()));
    return result;
}

} // namespace

std::shared_ptr<const ProjectionIndexes>
hypothetical_projection(const TableIndexes& table, ProjectionDefinition definition, uint64_t memory_limit) {
    const uint64_t threads = std::clamp<uint64_t>(table.parts.size(), 1, thread_count());
    const uint64_t share = std::min(memory_limit, memory_budget().most_bytes()) / threads;
    const auto build = [&table, definition, size = sample_row_size(table, definition), share,
                        one_at_a_time = std::make_shared<std::mutex>()](size_t part) {
        uint64_t readers = 0;
        for (const ColumnFootprint& column : column_footprints(table.parts[part], key_inputs(definition)))
            readers += column.reader_bytes;
        // A reader holds a whole dictionary, which may be more than one thread's share.
        std::unique_lock lock(*one_at_a_time, std::defer_lock);
        if (readers > share / 3)
            lock.lock();
        return hypothetical_part(table, part, definition, size, share / 2);
    };
    return std::make_shared<const ProjectionIndexes>(
        ProjectionIndexes{std::move(definition), true, {table.parts.size(), build}});
}

Projections projections_with(const TableIndexes& table, const std::vector<std::string>& definitions,
                             uint64_t memory_limit) {
    Projections projections = table.projections;
    for (const std::string& text : definitions) {
        const ProjectionDefinition* declared = table.definition->find_projection(text);
        ProjectionClause syntax = declared != nullptr ? declared->syntax : parse_projection(text);
        if (syntax.name.empty())
            syntax.name = fmt::format("what_if_{}", projections.size() - table.projections.size() + 1);
        const auto same = std::ranges::find(projections, syntax.name, [](const auto& p) { return p->definition.name; });
        auto hypothetical =
            hypothetical_projection(table, bind_projection(*table.definition, std::move(syntax)), memory_limit);
        if (same == projections.end())
            projections.push_back(std::move(hypothetical));
        else
            *same = std::move(hypothetical);
    }
    return projections;
}

} // namespace parts
