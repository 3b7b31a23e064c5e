#include "lib/plan/projections/matching.h"

#include "formats/base/quoting.h"
#include "lib/index/expr_shapes.h"
#include "lib/plan/projections/implication.h"
#include "lib/rows/source/part_rows.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::string readable_list(const std::vector<ExprPtr>& expressions) {
    std::vector<std::string> texts;
    for (const ExprPtr& expr : expressions)
        texts.push_back(readable_text(*expr));
    return texts.empty() ? "nothing" : join(texts);
}

std::vector<std::string> quoted_names(std::vector<std::string> names) {
    std::ranges::transform(names, names.begin(), quote_name_if_needed);
    return names;
}

/// A lambda that captures no column is a constant to ClickHouse, and equal to no other.
bool has_constant_lambda(const ExprPtr& expr) {
    return find_node(expr, [](const Expr& node) {
               return node.kind == ExprKind::lambda && required_columns(node).empty();
           }) != nullptr;
}

bool spells_subcolumn_call(const AstPtr& node) {
    return node->is_call("getSubcolumn") || std::ranges::any_of(node->arguments, spells_subcolumn_call);
}

Mismatch lambda_mismatch(const std::string& text) {
    return {text + " holds a lambda that captures no column, which ClickHouse never matches; a MATERIALIZED column "
                   "that holds the expression can be matched"};
}

std::optional<Mismatch> grouping_mismatch(const std::vector<ExprPtr>& keys, const std::vector<AggregateUse>& stored,
                                          const std::vector<ExprPtr>& conjuncts, const Query& query) {
    std::vector<ExprPtr> inputs = query.part_constants;
    std::ranges::remove_copy_if(keys, std::back_inserter(inputs), has_constant_lambda);
    for (const ExprPtr& key : query.keys)
        if (!over_inputs(key, inputs))
            return has_constant_lambda(key)
                       ? lambda_mismatch(readable_text(*key))
                       : Mismatch{"the query groups by " + readable_text(*key) +
                                      ", which cannot be computed from its keys (" + readable_list(keys) + ')',
                                  {},
                                  {readable_text(*key)}};
    std::vector<std::string> missing;
    for (const AggregateUse& use : query.aggregates) {
        if (std::ranges::any_of(use.arguments, has_constant_lambda))
            return lambda_mismatch(use.text());
        if (std::ranges::none_of(stored, [&](const AggregateUse& kept) { return use.is_served_by(kept); }))
            missing.push_back(use.text());
    }
    if (!missing.empty())
        return Mismatch{"it does not store " + join(missing), missing};
    for (const ExprPtr& conjunct : conjuncts)
        if (conjunct->function != "indexHint" && !over_inputs(conjunct, inputs))
            return Mismatch{"the filter " + readable_text(*conjunct) + " cannot be computed from its keys (" +
                                readable_list(keys) + ')',
                            {},
                            quoted_names(names_of(required_columns(*conjunct)))};
    return std::nullopt;
}

bool follows_monotonically(const ExprPtr& term, const Expr& key) {
    if (term->name == key.name)
        return true;
    const ExprPtr inner = variable_argument(*term);
    if (!inner)
        return false;
    const Monotonicity shape = known_monotonicity(*term);
    return shape.monotonic && (shape.increasing || shape.always || term->is_call("negate")) &&
           follows_monotonically(inner, key);
}

/// The expressions that the filter holds to one value.
std::vector<ExprPtr> fixed_by_filter(const Query& query) {
    std::vector<ExprPtr> fixed;
    for (const ExprPtr& conjunct : query.conjuncts)
        if (const auto test = as_comparison(*conjunct); test && test->function == "equals")
            fixed.push_back(without_injective_wrappers(test->subject));
    return fixed;
}

} // namespace

std::optional<Mismatch> where_mismatch(const ProjectionDefinition& projection, const Query& query) {
    for (const AstPtr& written : where_conjuncts(projection)) {
        const std::string text = formatted_text(*written);
        if (!projection.syntax.query.with.empty())
            return Mismatch{"ClickHouse matches no query to a projection with both WITH and WHERE"};
        if (const std::string piece = never_matched_piece(written); !piece.empty())
            return Mismatch{"ClickHouse matches no query to its condition " + text + ", which holds " + piece +
                            "; it must only compare columns, or functions of them, with literals"};
        const auto matches = [&](const ExprPtr& conjunct) { return is_written_as(conjunct, *written, query.scope); };
        if (std::ranges::none_of(query.conjuncts, matches))
            return Mismatch{
                "it holds only rows with " + text + ", which is not a conjunct of the query's filter", {}, {}, written};
    }
    return std::nullopt;
}

std::optional<Mismatch> column_mismatch(const ProjectionDefinition& projection, const Query& query) {
    std::vector<std::string> missing;
    std::ranges::copy_if(query.columns, std::back_inserter(missing),
                         [&](const std::string& name) { return projection.table->find_column(name) == nullptr; });
    if (missing.empty())
        return std::nullopt;
    return Mismatch{(missing.size() == 1 ? "it lacks the column " : "it lacks the columns ") + join(missing),
                    quoted_names(missing)};
}

std::optional<Mismatch> aggregate_mismatch(const ProjectionDefinition& projection, const Query& query) {
    if (!query.groups)
        return Mismatch{"the query does not aggregate the rows as it reads them"};
    if (auto mismatch = where_mismatch(projection, query))
        return mismatch;
    std::vector<AggregateUse> stored;
    for (const AggregateCall& call : projection.aggregates)
        stored.push_back(aggregate_use(*call.syntax, call.arguments));
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    for (const AstPtr& implied : where_conjuncts(projection))
        std::erase_if(conjuncts,
                      [&](const ExprPtr& conjunct) { return is_written_as(conjunct, *implied, query.scope); });
    // A query's getSubcolumn becomes a read of the subcolumn, and a definition's does not.
    std::vector<ExprPtr> keys;
    for (size_t i = 0; i < projection.values.size(); ++i)
        if (!spells_subcolumn_call(projection.table->sorting_key.syntax[i]))
            keys.push_back(projection.values[i]);
    return grouping_mismatch(keys, stored, conjuncts, query);
}

std::optional<Mismatch> projection_mismatch(const ProjectionDefinition& projection, const Query& query) {
    if (projection.is_aggregate)
        return aggregate_mismatch(projection, query);
    std::optional<Mismatch> mismatch = where_mismatch(projection, query);
    return mismatch ? mismatch : column_mismatch(projection, query);
}

bool matches_min_max_count(const TableDefinition& table, const Query& query) {
    std::vector<ExprPtr> keys = table.partition_key.expressions;
    std::erase_if(keys, [](const ExprPtr& key) {
        return find_node(key, [](const Expr& node) { return node.function.starts_with("modulo"); }) != nullptr;
    });
    std::vector<ExprPtr> bounded;
    for (const NameAndType& column : table.partition_key.columns)
        bounded.push_back(column_expr(column.name, column.type));
    if (!table.primary_key.empty())
        bounded.push_back(table.primary_key.expressions.front());
    std::vector<AggregateUse> stored{{"count"}};
    for (const ExprPtr& expr : bounded)
        for (const char* function : {"min", "max"})
            stored.push_back({function, {}, {expr}});
    const bool stores_nothing_needed = query.aggregates.empty() && query.keys.empty();
    return query.groups && !query.is_distinct && !stores_nothing_needed &&
           !grouping_mismatch(keys, stored, query.conjuncts, query);
}

bool order_helps(const std::vector<ExprPtr>& key, const Query& query) {
    if (query.terms_in_key_order == 0)
        return false;
    const std::vector<ExprPtr> fixed = fixed_by_filter(query);
    // What the filter holds to one value is stepped over, in the sort as in the key.
    for (const ExprPtr& term : std::span(query.sort).first(query.terms_in_key_order)) {
        for (const ExprPtr& column : key) {
            if (follows_monotonically(term, *column))
                return true;
            if (!position_in(fixed, *column))
                break;
        }
        if (!over_inputs(term, fixed))
            break;
    }
    return false;
}

} // namespace parts
