#include "lib/plan/projections/implication.h"

#include "lib/index/expr_shapes.h"
#include "lib/index/key_range.h"
#include "lib/query/flat_query.h"

#include <algorithm>

namespace parts {
namespace {

/// Brackets around literals are one literal to ClickHouse's parser.
bool is_literal_tree(const Ast& node) {
    const bool is_list = node.is_operator && (node.is_call("array") || node.is_call("tuple"));
    return node.kind == AstKind::literal ||
           (is_list && std::ranges::all_of(node.arguments, [](const AstPtr& item) { return is_literal_tree(*item); }));
}

bool have_equal_values(const ExprPtr& constant, const ExprPtr& literal) {
    if (is_null_constant(constant) || !literal->type->is_number())
        return constant->name == literal->name ||
               (constant_text(literal) && constant_text(constant) == constant_text(literal));
    const KeyValue value = KeyValue::of(constant->value);
    return value.is_integer() && literal->type->is_integer() ? value == KeyValue::of(literal->value)
                                                             : constant_number(constant) == constant_number(literal);
}

} // namespace

AstList where_conjuncts(const ProjectionDefinition& projection) {
    return projection.syntax.query.where ? ast_conjuncts(projection.syntax.query.where) : AstList{};
}

bool is_written_as(const ExprPtr& conjunct, const Ast& written, const Scope& scope) {
    if (is_literal_tree(written))
        return is_constant(conjunct) && have_equal_values(conjunct, bind_expression(written, scope));
    if (written.kind == AstKind::identifier)
        return conjunct->kind == ExprKind::column && conjunct->name == written.text;
    // A subcolumn that stands in for a lookup is not equal to that lookup.
    if (conjunct->is_call("arrayElement") &&
        conjunct->name != call_expr("arrayElement", conjunct->arguments, scope)->name)
        return false;
    return written.is_call(conjunct->function) &&
           std::ranges::equal(conjunct->arguments, written.arguments, [&](const ExprPtr& argument, const AstPtr& node) {
               return is_written_as(argument, *node, scope);
           });
}

std::string never_matched_piece(const AstPtr& written) {
    if (written->is_call("in") || written->is_call("notIn"))
        return "IN";
    if (written->kind == AstKind::lambda)
        return "a lambda";
    if (!written->alias.empty())
        return "an alias";
    if (!is_literal_tree(*written) && identifiers_in(*written).empty())
        return "the computed constant " + formatted_text(*written);
    for (const AstPtr& argument : written->arguments)
        if (std::string piece = never_matched_piece(argument); !piece.empty())
            return piece;
    return {};
}

} // namespace parts
