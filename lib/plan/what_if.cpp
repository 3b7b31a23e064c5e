#include "lib/plan/what_if.h"

#include "formats/base/workers.h"
#include "lib/plan/row_size.h"
#include "lib/rows/sort/key_sorter.h"
#include "lib/rows/source/part_rows.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <unistd.h>

namespace parts {
namespace {

/// What the program, its column readers and their batches take besides the sorted keys.
constexpr uint64_t what_if_overhead = uint64_t{12} << 20U;
constexpr uint64_t least_sorting_memory = uint64_t{4} << 20U;

void feed_key_rows(const TableIndexes& table, const Part& part, const ProjectionDefinition& projection,
                   KeySorter& sorter) {
    constexpr size_t batch_rows = 8192;
    const std::vector<ExprPtr>& key = projection_key(projection);
    std::vector<ExprPtr> needed = key;
    if (projection.where)
        needed.push_back(projection.where);
    PartRows rows(part, table.definition.get(), names_of(required_columns(needed)));
    while (rows.rows_left() != 0) {
        Block block = rows.read(batch_rows);
        if (projection.where)
            block = filter_rows(block, true_rows(*evaluate(*projection.where, block)));
        std::vector<ColumnPtr> values;
        for (const ExprPtr& column : key)
            values.push_back(evaluate(*column, block));
        sorter.add(values);
    }
    part.drop_cache();
}

uint64_t estimated_granule_rows(const TableDefinition& table, const RowSize& row) {
    const auto limit = static_cast<double>(table.settings.index_granularity_bytes);
    const auto by_bytes = static_cast<uint64_t>(limit / std::max(1.0, row.plain_bytes));
    return limit == 0 ? table.settings.index_granularity
                      : std::clamp<uint64_t>(by_bytes, 1, table.settings.index_granularity);
}

bool would_be_compact(const TableDefinition& table, const RowSize& row, uint64_t rows) {
    const auto bytes = static_cast<uint64_t>(row.plain_bytes * static_cast<double>(rows));
    return table.settings.index_granularity_bytes != 0 &&
           (bytes < table.settings.min_bytes_for_wide_part || rows < table.settings.min_rows_for_wide_part);
}

/// Lays the sorted rows out in granules as a part writer would, and keeps the keys at the marks.
SparseIndex index_of_sorted_rows(KeySorter& sorter, const std::vector<TypePtr>& types, const TableDefinition& table,
                                 const RowSize& size) {
    const uint64_t granule = estimated_granule_rows(table, size);
    std::vector<Column> keys;
    for (const TypePtr& type : types)
        keys.emplace_back(without_low_cardinality(type));
    std::vector<Column> last = keys;
    std::vector<uint64_t> starts;
    uint64_t rows = 0;
    sorter.drain([&](const std::vector<Column>& batch, size_t row) {
        const bool at_mark = rows++ % granule == 0;
        if (at_mark)
            starts.push_back(rows - 1);
        for (size_t column = 0; column < batch.size(); ++column) {
            last[column].clear();
            last[column].append(batch[column], row, row + 1);
            if (at_mark)
                keys[column].append(last[column]);
        }
    });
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

ProjectionPart imagine_part(const TableIndexes& table, size_t part, const ProjectionDefinition& projection,
                            const RowSize& size, uint64_t sorting_memory) {
    if (would_stay_uncovered(table.parts[part], *table.definition))
        return {};
    ProjectionPart result{ProjectionPart::State::whole};
    if (projection_key(projection).empty()) {
        result.index.granule_starts.push_back(1);
    } else {
        std::vector<TypePtr> types;
        for (const ExprPtr& column : projection_key(projection))
            types.push_back(type_of(*column));
        const auto scratch =
            std::filesystem::temp_directory_path() / fmt::format("parts-what-if-{}-{}", getpid(), part);
        KeySorter sorter(types, projection.is_aggregate, sorting_memory, scratch);
        feed_key_rows(table, table.parts[part], projection, sorter);
        result.index = index_of_sorted_rows(sorter, types, *projection.table, size);
    }
    result.bytes = static_cast<uint64_t>(size.stored_bytes * static_cast<double>(result.index.granule_starts.back()));
    return result;
}

} // namespace

std::shared_ptr<const ProjectionIndexes> imagine_projection(const TableIndexes& table, ProjectionDefinition definition,
                                                            uint64_t memory_limit) {
    const uint64_t threads = std::clamp<uint64_t>(table.parts.size(), 1, thread_count());
    const uint64_t least = what_if_overhead + threads * least_sorting_memory;
    if (memory_limit < least)
        throw Error::refused(
            fmt::format("what-if on {} needs at least {} of memory", counted(threads, "thread"), format_bytes(least)),
            "raise --memory-limit, or lower --threads");
    const uint64_t sorting_memory = (memory_limit - what_if_overhead) / threads / 2;
    const auto build = [&table, definition, size = sample_row_size(table, definition), sorting_memory](size_t part) {
        return imagine_part(table, part, definition, size, sorting_memory);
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
        auto imagined = imagine_projection(table, bind_projection(*table.definition, std::move(syntax)), memory_limit);
        if (same == projections.end())
            projections.push_back(std::move(imagined));
        else
            *same = std::move(imagined);
    }
    return projections;
}

} // namespace parts
