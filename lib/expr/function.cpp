#include "lib/expr/function.h"

#include "lib/expr/time_zone.h"

#include <algorithm>

namespace parts {
namespace {

std::string placeholder_name(size_t i) {
    return std::string("_").append(std::to_string(i + 1));
}

} // namespace

void Call::require(bool supported) const {
    if (supported)
        return;
    std::string arguments;
    for (size_t i = 0; i < size(); ++i)
        arguments.append(i == 0 ? "" : ", ").append(constants[i] ? "constant " : "").append(types[i]->name);
    throw Error::refused("the function " + std::string(name) + " is not supported for (" + arguments + ")");
}

void Call::require_strings(size_t count) const {
    for (size_t i = 0; i < std::min(count, size()); ++i)
        require(types[i]->is_string());
}

void Call::require_integers(size_t first) const {
    for (size_t i = first; i < size(); ++i)
        require(types[i]->is_integer() && types[i]->width <= 8);
}

std::string Call::text(size_t i) const {
    require(i < size() && constants[i] && types[i]->is_string());
    return std::string(constants[i]->bytes_at(0));
}

int64_t Call::integer(size_t i) const {
    require(i < size() && constants[i] && (types[i]->is_integer() || types[i]->id == TypeId::Interval));
    return integer_at(*constants[i], 0);
}

std::string Call::zone_name(size_t i) const {
    if (i < size())
        return text(i);
    return types.empty() ? "" : bare_type(types.front())->timezone;
}

const TimeZone& Call::zone(size_t i) const {
    const std::string given = zone_name(i);
    return TimeZone::named(given.empty() ? context.timezone : given);
}

BoundFunction bind_formula(std::string_view sql, const Call& call) {
    const auto find = [&call](const std::string& name) {
        const size_t i = std::stoul(name.substr(1)) - 1;
        call.require(i < call.size());
        return call.constants[i] ? constant_expr(*call.constants[i]) : column_expr(name, call.types[i]);
    };
    const ExprPtr body = bind_expression(sql, Scope{find, call.context, true});
    call.require(body->kind != ExprKind::opaque);
    return {body->type, [body](const Operands& operands) {
                Block block{.rows = operands.rows};
                for (size_t i = 0; i < operands.size(); ++i)
                    if (!operands[i].constant)
                        block.add(placeholder_name(i), operands[i].column);
                return *evaluate(*body, block);
            }};
}

BoundFunction constant_function(Column value) {
    const TypePtr type = value.type;
    return {type, [value = std::move(value)](const Operands& in) { return repeat(value, 0, in.rows); }};
}

Binder formula(std::string sql) {
    return [sql = std::move(sql)](const Call& call) { return bind_formula(sql, call); };
}

Monotonicity always_increasing(RangeEnd /*left*/, RangeEnd /*right*/) {
    return {.monotonic = true, .always = true};
}

} // namespace parts
