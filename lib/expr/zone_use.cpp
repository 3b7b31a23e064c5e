#include "lib/expr/zone_use.h"

#include "lib/expr/cast.h"
#include "lib/expr/time_zone.h"

#include <algorithm>

namespace parts {
namespace {

bool has_server_time(const TypePtr& type) {
    if (!type)
        return false;
    if (type->id == TypeId::DateTime || type->id == TypeId::DateTime64)
        return type->timezone.empty();
    return std::ranges::any_of(type->children, has_server_time);
}

/// These take a time for the number of seconds that it is, only pass it on, or round it by what divides every offset.
bool ignores_the_clock(const Expr& call) {
    constexpr std::string_view names[] = {"toUnixTimestamp",
                                          "toUInt32",
                                          "toUInt64",
                                          "toInt32",
                                          "toInt64",
                                          "toFloat64",
                                          "intDiv",
                                          "modulo",
                                          "negate",
                                          "tuple",
                                          "tupleElement",
                                          "arrayElement",
                                          "getSubcolumn",
                                          "isNull",
                                          "isNotNull",
                                          "assumeNotNull",
                                          "cityHash64",
                                          "sipHash64",
                                          "xxHash32",
                                          "xxHash64",
                                          "intHash32",
                                          "intHash64",
                                          "toStartOfSecond",
                                          "toStartOfMinute",
                                          "toStartOfFiveMinutes",
                                          "toStartOfFifteenMinutes"};
    return std::ranges::count(names, call.function) != 0;
}

/// Binds the tree again, with `leaf(node)` in place of its columns and constants. Null if one of those is.
ExprPtr rebound(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& leaf, const ExprContext& context) {
    if (expr->kind == ExprKind::column || expr->kind == ExprKind::constant)
        return leaf(expr);
    if (expr->kind == ExprKind::opaque)
        return expr;
    const auto inner_leaf = [&](const ExprPtr& node) {
        const bool is_parameter =
            node->kind == ExprKind::column && std::ranges::count(expr->parameters, node->name) != 0;
        return is_parameter ? node : leaf(node);
    };
    Expr copy = *expr;
    for (ExprPtr& argument : copy.arguments) {
        argument = rebound(argument, inner_leaf, context);
        if (!argument)
            return nullptr;
    }
    return expr->kind == ExprKind::lambda ? std::make_shared<const Expr>(std::move(copy))
                                          : call_expr(expr->function, std::move(copy.arguments), {.context = context});
}

} // namespace

ExprPtr in_other_zone(const ExprPtr& expr, const ExprContext& context, const std::string& zone) {
    const auto unless_from_text = [&](const ExprPtr& leaf) -> ExprPtr {
        if (leaf->kind == ExprKind::column || !leaf->deterministic || !has_server_time(leaf->type))
            return leaf;
        if (leaf->type->layout != Layout::fixed)
            return nullptr;
        const int64_t time = cast_column(*leaf->value, simple_type(TypeId::Int64), context).values<int64_t>()[0];
        return TimeZone::named(zone).to_local(time) == TimeZone::named(context.timezone).to_local(time) ? leaf
                                                                                                        : nullptr;
    };
    return rebound(expr, unless_from_text, {zone, context.now});
}

ExprPtr with_inputs(const ExprPtr& expr, const std::function<ExprPtr(const std::string&)>& inputs,
                    const ExprContext& context) {
    const auto replaced = [&](const ExprPtr& leaf) {
        const ExprPtr input = leaf->kind == ExprKind::column ? inputs(leaf->name) : nullptr;
        return input ? input : leaf;
    };
    return rebound(expr, replaced, context);
}

bool depends_on_server_zone(const Expr& expr) {
    // A constant may have been read from text.
    if (expr.kind == ExprKind::constant)
        return has_server_time(expr.type);
    if (std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return depends_on_server_zone(*argument); }))
        return true;
    if (expr.kind != ExprKind::call || ignores_the_clock(expr))
        return false;
    return has_server_time(expr.type) ||
           std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return has_server_time(argument->type); });
}

bool any_depends_on_server_zone(std::span<const ExprPtr> expressions) {
    return std::ranges::any_of(expressions, [](const ExprPtr& one) { return one && depends_on_server_zone(*one); });
}

} // namespace parts
