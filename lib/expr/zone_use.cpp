#include "lib/expr/zone_use.h"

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

/// These take a time for the number of seconds that it is, or only pass it on.
bool ignores_the_clock(const Expr& call) {
    constexpr std::string_view names[] = {"toUnixTimestamp", "toUInt32",     "toUInt64",       "toInt32",  "toInt64",
                                          "toFloat64",       "intDiv",       "modulo",         "negate",   "tuple",
                                          "tupleElement",    "arrayElement", "getSubcolumn",   "isNull",   "isNotNull",
                                          "assumeNotNull",   "cityHash64",   "sipHash64",      "xxHash32", "xxHash64",
                                          "intHash32",       "intHash64",    "toStartOfSecond"};
    return std::ranges::count(names, call.function) != 0;
}

} // namespace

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
