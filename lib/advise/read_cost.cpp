#include "lib/advise/read_cost.h"

#include "lib/plan/projections/choice.h"
#include "lib/plan/projections/matching.h"
#include "lib/plan/projections/projection_index.h"
#include "lib/plan/pruning/table_read.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t sampled_granules = 32;
constexpr double bytes_of_a_state = 16;
constexpr double bytes_of_a_size = 8;

} // namespace

double CostModel::width_of(const std::string& column) {
    constexpr size_t sampled_rows = 4096;
    const auto [entry, is_new] = widths_.try_emplace(column, 1.0);
    if (is_new && !stored_.parts.empty() && !stored_.definition->find_column(column)->obstacle) {
        const Part& part = *std::ranges::max_element(stored_.parts, {}, &Part::rows);
        const Block block = PartRows(part, stored_.definition.get(), {column}).read(sampled_rows);
        entry->second = static_cast<double>(byte_size(block)) / static_cast<double>(block.rows);
    }
    return entry->second;
}

CostModel::Matches CostModel::sample_matches(const Query& query) const {
    const PartReads selected = prune_table(stored_, query, {.use_skip_indexes_for_top_k = false}).parts;
    const auto total = static_cast<double>(count_rows(selected));
    std::vector<ExprPtr> tests;
    std::ranges::copy_if(query.conjuncts, std::back_inserter(tests), [&](const ExprPtr& conjunct) {
        return conjunct->type && std::ranges::all_of(required_columns(*conjunct), [&](const NameAndType& column) {
                   return stored_.definition->find_column(column.name) != nullptr;
               });
    });
    if (tests.empty() || total == 0)
        return {total, total};
    const uint64_t stride = (count_marks(selected) + sampled_granules - 1) / sampled_granules;
    uint64_t passed_over = 0;
    double granules = 0;
    double rows = 0;
    Matches seen;
    for (const PartRead& read : selected) {
        const Part& part = stored_.parts[read.part];
        PartRows cursor(part, stored_.definition.get(), names_of(required_columns(tests)));
        for (const MarkRange& range : read.ranges) {
            for (size_t granule = range.begin; granule < range.end; ++granule) {
                if (passed_over++ % stride != 0)
                    continue;
                cursor.seek(granule);
                Block block = cursor.read(part.granule_starts[granule + 1] - part.granule_starts[granule]);
                rows += static_cast<double>(block.rows);
                ++granules;
                for (const ExprPtr& test : tests)
                    block = query.inexact->attempt(
                        block, [&] { return filter_rows(block, true_rows(*evaluate(*test, block))); });
                seen.rows += static_cast<double>(block.rows);
                seen.rows_of_granules += block.rows != 0 ? 1 : 0;
            }
        }
        part.drop_cache();
    }
    // Where the sample finds nothing, half a find stands in.
    return {total * std::max(seen.rows, 0.5) / rows, total * std::max(seen.rows_of_granules, 0.5) / granules};
}

const CostModel::Matches& CostModel::matches_of(const QueryRead& read) {
    if (const auto known = matches_.find(&read); known != matches_.end())
        return known->second;
    PlanSettings whole_columns = read.settings;
    whole_columns.optimize_functions_to_subcolumns = false;
    return matches_[&read] = sample_matches(read.bound_with(*stored_.definition, whole_columns));
}

ReadCost CostModel::cost(const TableIndexes& design, const QueryRead& read) {
    const Query query = read.bound_with(*design.definition, read.settings);
    const Plan plan = choose_reads(design, query, read.settings);
    const std::optional<uint64_t> marks_read = marks_after_projection_indexes(design, query, plan);
    ReadCost total{
        .chosen = plan.chosen, .marks = marks_read ? marks_read : plan.marks, .fails = plan.failure.has_value()};
    const std::vector<std::string> filtered = names_of(required_columns(query.conjuncts));
    double filter_width = 0;
    double other_width = query.columns.empty() ? 1 : 0;
    for (const std::string& column : query.columns) {
        // An index on a column makes a server read all of it where its size would do.
        const double width = std::ranges::count(query.partly_read, column) != 0
                                 ? std::min(width_of(column), bytes_of_a_size)
                                 : width_of(column);
        const auto reads_it = [&](const std::string& name) { return name == column || name.starts_with(column + '.'); };
        (query.final || std::ranges::any_of(filtered, reads_it) ? filter_width : other_width) += width;
    }
    for (const PlanRead& source : plan.reads) {
        auto rows = static_cast<double>(count_rows(source.parts));
        if (source.projection.empty() && total.marks != plan.marks)
            rows *= 1 - static_cast<double>(plan.marks.value_or(0) - total.marks.value_or(0)) /
                            static_cast<double>(count_marks(source.parts));
        const auto projection = std::ranges::find(design.projections, source.projection,
                                                  [](const auto& one) { return one->definition.name; });
        const ProjectionDefinition* definition =
            projection == design.projections.end() ? nullptr : &(*projection)->definition;
        if (rows == 0 || (definition != nullptr && definition->is_aggregate)) {
            total.rows += rows;
            total.bytes += rows * (filter_width +
                                   bytes_of_a_state * static_cast<double>(query.keys.size() + query.aggregates.size()));
            continue;
        }
        const Matches& matches = matches_of(read);
        const std::vector<ExprPtr>& key =
            definition != nullptr ? projection_key(*definition) : design.definition->sorting_key.expressions;
        if (query.limit && (query.sort.empty() || order_helps(key, query)))
            rows = std::min(
                rows, static_cast<double>(*query.limit) * rows / std::max(1.0, matches.rows) +
                          static_cast<double>(design.definition->settings.index_granularity * source.parts.size()));
        total.rows += rows;
        total.bytes += rows * filter_width + std::min(rows, matches.rows_of_granules) * other_width;
    }
    return total;
}

} // namespace parts
