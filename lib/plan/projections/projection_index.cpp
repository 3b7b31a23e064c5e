#include "lib/plan/projections/projection_index.h"

#include "lib/query/call_rewrites.h"
#include "lib/rows/source/part_rows.h"
#include "lib/scan/read_marks.h"

#include <algorithm>

namespace parts {
namespace {

/// `condition` with true in place of each test that reads a column which the projection lacks.
ExprPtr restricted_to(const ProjectionDefinition& projection, const ExprPtr& condition, const Scope& scope) {
    if (condition->function == "and" || condition->function == "or") {
        std::vector<ExprPtr> operands;
        for (const ExprPtr& operand : condition->arguments)
            operands.push_back(restricted_to(projection, operand, scope));
        return joined_by(condition->function, std::move(operands), scope);
    }
    const auto is_stored = [&](const NameAndType& column) {
        return projection.table->find_column(column.name) != nullptr;
    };
    return std::ranges::all_of(required_columns(*condition), is_stored) ? without_hints(condition, scope)
                                                                        : truth_constant(true);
}

/// The numbers of the table's rows that the projection finds, ascending. A what-if has no part, so the table's stands
/// in.
std::vector<uint64_t> rows_found(const TableIndexes& table, const ProjectionIndexes& projection, const Query& query,
                                 const PartRead& found) {
    const ProjectionDefinition& definition = projection.definition;
    std::vector<ExprPtr> tests{truth_constant(true)};
    for (const ExprPtr& conjunct : query.conjuncts)
        tests.push_back(restricted_to(definition, conjunct, query.scope));
    const ExprPtr test = joined_by("and", std::move(tests), query.scope);
    type_of(*test);
    std::vector<std::string> columns = names_of(required_columns(*test));
    columns.emplace_back(projection.hypothetical ? part_offset_column : parent_offset_column);
    std::vector<uint64_t> rows;
    const auto collect = [&](const Block& block) {
        const Block passing = filter_rows(block, true_rows(*evaluate(*test, block)));
        std::ranges::copy(passing.columns.back()->values<uint64_t>(), std::back_inserter(rows));
    };
    const Part& parent = table.parts[found.part];
    if (projection.hypothetical)
        read_marks(parent, *table.definition, {{0, parent.granule_count()}}, columns, collect);
    else
        read_marks(parent.load_projection(definition.name, definition.table->settings.index_granularity),
                   *definition.table, found.ranges, columns, collect);
    std::ranges::sort(rows);
    return rows;
}

uint64_t marks_with_rows(const TableIndexes& table, const Query& query, const Plan& plan, const PartRead& read) {
    std::optional<std::vector<uint64_t>> rows;
    for (size_t position = 0; position < plan.candidates.size(); ++position) {
        const PartReads& searched = plan.candidates[position].index_reads;
        const auto found = std::ranges::lower_bound(searched, read.part, {}, &PartRead::part);
        if (found == searched.end() || found->part != read.part)
            continue;
        std::vector<uint64_t> more = rows_found(table, *table.projections[position], query, *found);
        if (rows)
            std::erase_if(more, [&](uint64_t row) { return !std::ranges::binary_search(*rows, row); });
        rows = std::move(more);
    }
    if (!rows)
        return count_marks(read.ranges);
    const std::vector<uint64_t>& starts = table.granule_starts(read.part);
    uint64_t marks = 0;
    for (const MarkRange& range : read.ranges)
        for (size_t mark = range.begin; mark < range.end; ++mark)
            if (std::ranges::lower_bound(*rows, starts[mark]) != std::ranges::lower_bound(*rows, starts[mark + 1]))
                ++marks;
    return marks;
}

} // namespace

std::optional<uint64_t> marks_after_projection_indexes(const TableIndexes& table, const Query& query,
                                                       const Plan& plan) {
    if (!plan.marks || plan.uses.projection_indexes.empty())
        return plan.marks;
    if (!table.has_rows || table.is_reordered)
        return std::nullopt;
    return InexactCauses().attempt(std::optional<uint64_t>(), [&] {
        uint64_t marks = *plan.marks;
        for (const PartRead& read : plan.reads.back().parts)
            marks -= count_marks(read.ranges) - marks_with_rows(table, query, plan, read);
        return std::optional(marks);
    });
}

} // namespace parts
