#include "lib/plan/projections/remedies.h"

#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/plan/projections/matching.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// A remedy that needs a new index is tried by sorting the rows, which nobody asked for, so only on small tables.
constexpr uint64_t most_rows_to_try = 2'000'000;

/// A projection and a query, changed step by step until they match.
class Amendment {
public:
    Amendment(const TableIndexes& table, const QueryRead& read, size_t position)
        : table_(table), read_(read), position_(position), projection_(table.projections[position]->definition) {}

    /// Empty if there is none.
    std::string remedy(const Plan& plan) && {
        constexpr size_t most_steps = 16;
        for (size_t step = 0; const auto mismatch = projection_mismatch(projection_, read_.query); ++step)
            if (step == most_steps || !mend(*mismatch))
                return {};
        const std::optional<ProjectionCost>& cost = plan.candidates[position_].cost;
        const bool lacks_parts = cost && !cost->uncovered.empty();
        std::vector<std::string> steps;
        if (!selected_.empty())
            steps.push_back("add " + join(selected_) + " to its SELECT list");
        if (!grouped_.empty())
            steps.push_back("add " + join(grouped_) + " to its SELECT list and its GROUP BY");
        if (!filtered_.empty())
            steps.push_back("add AND " + join(filtered_, " AND ") + " to the query, in exactly that form");
        if (lacks_parts)
            steps.emplace_back("run parts materialize, or MATERIALIZE PROJECTION");
        const bool needs_index = lacks_parts || !grouped_.empty();
        return !steps.empty() && (!needs_index || can_sort_rows()) && is_read(needs_index) ? join(steps, "; ") : "";
    }

private:
    bool mend(const Mismatch& mismatch) {
        if (mismatch.add_to_filter) {
            filtered_.push_back(formatted_text(*mismatch.add_to_filter));
            read_.flat.conditions.push_back(mismatch.add_to_filter);
            read_.query = read_.bound_with(*table_.definition, read_.settings);
            return true;
        }
        ProjectionClause syntax = projection_.syntax;
        for (const std::string& item : mismatch.add_to_select)
            syntax.query.columns.push_back(parse_expression(selected_.emplace_back(item)));
        for (const std::string& key : mismatch.add_to_group_by)
            syntax.query.columns.push_back(
                syntax.query.group_by.emplace_back(parse_expression(grouped_.emplace_back(key))));
        projection_ = bind_projection(*table_.definition, std::move(syntax));
        return !mismatch.add_to_select.empty() || !mismatch.add_to_group_by.empty();
    }

    [[nodiscard]] bool can_sort_rows() const {
        uint64_t rows = 0;
        for (const Part& part : table_.parts)
            rows += part.rows;
        return !table_.has_data || (table_.has_rows && rows <= most_rows_to_try);
    }

    /// More columns under the same key leave the stored index as it is.
    [[nodiscard]] std::shared_ptr<const ProjectionIndexes> with_stored_index() const {
        const auto widened = [stored = table_.projections[position_]](size_t part) {
            return ProjectionPart{stored->parts[part].state, stored->parts[part].index};
        };
        return std::make_shared<const ProjectionIndexes>(
            ProjectionIndexes{projection_, false, {table_.parts.size(), widened}});
    }

    [[nodiscard]] bool is_read(bool needs_index) const {
        TableIndexes changed = table_;
        changed.projections[position_] =
            needs_index ? hypothetical_projection(table_, projection_, default_what_if_memory) : with_stored_index();
        const Plan plan = choose_reads(changed, read_.query, read_.settings);
        return plan.candidates[position_].role == ProjectionRole::read && plan.inexact.empty();
    }

    const TableIndexes& table_;
    QueryRead read_;
    size_t position_;
    ProjectionDefinition projection_;
    std::vector<std::string> selected_, grouped_, filtered_;
};

} // namespace

void add_remedies(const TableIndexes& table, const QueryRead& read, Plan& plan) {
    for (size_t position = 0; position < plan.candidates.size() && !plan.is_from_metadata; ++position) {
        Candidate& candidate = plan.candidates[position];
        if (candidate.role == ProjectionRole::read || !candidate.remedy.empty() ||
            table.projections[position]->is_unbuilt)
            continue;
        try {
            candidate.remedy = Amendment(table, read, position).remedy(plan);
        } catch (const Error& error) {
            // No projection can hold what the query needs, such as a subquery or a function that is unknown here.
            if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                throw;
        }
    }
}

} // namespace parts
