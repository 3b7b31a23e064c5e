#include "lib/plan/matching.h"

#include "formats/io/wording.h"
#include "lib/index/expr_shapes.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<ExprPtr> where_conjuncts(const ProjectionDefinition& projection) {
    return projection.where ? operands_of("and", projection.where) : std::vector<ExprPtr>{};
}

std::string readable_list(const std::vector<ExprPtr>& expressions) {
    std::vector<std::string> texts;
    for (const ExprPtr& expr : expressions)
        texts.push_back(readable_text(*expr));
    return texts.empty() ? "nothing" : join(texts);
}

std::optional<Mismatch> grouping_mismatch(const std::vector<ExprPtr>& keys, const std::vector<AggregateUse>& stored,
                                          const std::vector<ExprPtr>& conjuncts, const Query& query) {
    std::vector<ExprPtr> inputs = query.part_constants;
    inputs.insert(inputs.end(), keys.begin(), keys.end());
    for (const ExprPtr& key : query.keys)
        if (!over_inputs(key, inputs))
            return Mismatch{"the query groups by " + readable_text(*key) +
                                ", which cannot be computed from its keys (" + readable_list(keys) + ')',
                            "add " + readable_text(*key) + " to its GROUP BY"};
    std::vector<std::string> missing;
    for (const AggregateUse& use : query.aggregates)
        if (std::ranges::none_of(stored, [&](const AggregateUse& kept) { return use.is_served_by(kept); }))
            missing.push_back(use.text());
    if (!missing.empty())
        return Mismatch{"it does not store " + join(missing), "add " + join(missing) + " to its SELECT list"};
    for (const ExprPtr& conjunct : conjuncts)
        if (!over_inputs(conjunct, inputs))
            return Mismatch{"the filter " + readable_text(*conjunct) + " cannot be computed from its keys (" +
                                readable_list(keys) + ')',
                            "filter on those keys, or add what the filter reads to its GROUP BY"};
    return std::nullopt;
}

bool follows_monotonically(const ExprPtr& term, const Expr& key) {
    if (term->name == key.name)
        return true;
    const ExprPtr inner = variable_argument(*term);
    const Monotonicity shape = monotonicity(*term);
    return inner && inner->name == key.name && shape.monotonic && (shape.increasing || shape.always);
}

bool is_fixed_by_filter(const Expr& key, const Query& query) {
    return std::ranges::any_of(query.conjuncts, [&](const ExprPtr& conjunct) {
        const auto test = as_comparison(*conjunct);
        return test && test->function == "equals" && without_injective_wrappers(test->subject)->name == key.name;
    });
}

} // namespace

std::optional<Mismatch> where_mismatch(const ProjectionDefinition& projection, const Query& query) {
    for (const ExprPtr& conjunct : where_conjuncts(projection))
        if (!position_in(query.conjuncts, *conjunct))
            return Mismatch{"it holds only rows with " + readable_text(*conjunct) +
                                ", which is not a conjunct of the query's filter",
                            "add AND " + readable_text(*conjunct) + " to the query, in exactly that form"};
    return std::nullopt;
}

std::optional<Mismatch> column_mismatch(const ProjectionDefinition& projection, const Query& query) {
    std::vector<std::string> missing;
    std::ranges::copy_if(query.columns, std::back_inserter(missing),
                         [&](const std::string& name) { return projection.table->find_column(name) == nullptr; });
    if (missing.empty())
        return std::nullopt;
    return Mismatch{(missing.size() == 1 ? "it lacks the column " : "it lacks the columns ") + join(missing),
                    "add " + join(missing) + " to its SELECT list"};
}

std::optional<Mismatch> aggregate_mismatch(const ProjectionDefinition& projection, const Query& query) {
    if (!query.groups)
        return Mismatch{"the query does not aggregate the rows as it reads them"};
    if (auto mismatch = where_mismatch(projection, query))
        return mismatch;
    std::vector<AggregateUse> stored;
    for (const AggregateCall& call : projection.aggregates)
        stored.push_back(aggregate_use(*call.syntax, call.arguments));
    const std::vector<ExprPtr> implied = where_conjuncts(projection);
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    std::erase_if(conjuncts, [&](const ExprPtr& conjunct) { return position_in(implied, *conjunct).has_value(); });
    return grouping_mismatch(projection.values, stored, conjuncts, query);
}

bool matches_min_max_count(const TableDefinition& table, const Query& query) {
    std::vector<ExprPtr> keys = table.partition_key.expressions;
    std::erase_if(keys, [](const ExprPtr& key) {
        return find_node(key, [](const Expr& node) { return node.function.starts_with("modulo"); }) != nullptr;
    });
    std::vector<ExprPtr> bounded;
    for (const NameAndType& column : table.partition_key.columns)
        bounded.push_back(column_expr(column.name, column.type));
    if (!table.primary_key.empty() && !table.primary_key.descending.front())
        bounded.push_back(table.primary_key.expressions.front());
    std::vector<AggregateUse> stored{{"count"}};
    for (const ExprPtr& expr : bounded)
        for (const char* function : {"min", "max"})
            stored.push_back({function, {}, {expr}});
    return query.groups && !query.is_distinct && !grouping_mismatch(keys, stored, query.conjuncts, query);
}

bool order_helps(const std::vector<ExprPtr>& key, const Query& query) {
    if (query.sort.empty() || !query.sort_can_follow_key)
        return false;
    for (const ExprPtr& column : key) {
        if (follows_monotonically(query.sort.front(), *column))
            return true;
        if (!is_fixed_by_filter(*column, query))
            break;
    }
    return false;
}

} // namespace parts
