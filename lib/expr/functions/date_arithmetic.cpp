#include "lib/expr/cast.h"
#include "lib/expr/cast_scalar.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/time_zone.h"

#include <algorithm>
#include <ctime>

namespace parts {
namespace {

TypePtr shifted_type(const TypePtr& type, TimeUnit unit, const std::string& zone) {
    if (is_date(*type) && unit >= TimeUnit::Day)
        return type;
    if (type->id == TypeId::Date32)
        return date_time64_type(3, zone);
    if (type->id == TypeId::DateTime64 || unit < TimeUnit::Second)
        return date_time64_type(std::max(type->scale, unit_scale(unit)), zone);
    return date_time_type(zone);
}

int64_t shift_day(int64_t day, TimeUnit unit, int64_t count) {
    const int64_t steps = std::clamp<int64_t>(count, INT32_MIN, INT32_MAX) * unit_length(unit);
    if (unit < TimeUnit::Month)
        return day + steps;
    return add_months(day, steps);
}

/// Units of a day or more keep the time on the wall clock. Months stop at 1970 where the type does; days wrap.
int64_t shift_value(int64_t value, const Type& type, TimeUnit unit, int64_t count, const TimeZone& zone) {
    const int64_t lowest = unit >= TimeUnit::Month && !type.stored_signed() ? 0 : INT64_MIN;
    if (is_date(type))
        return std::max(shift_day(value, unit, count), lowest);
    if (unit < TimeUnit::Day)
        return wrapping_add(value,
                            wrapping_multiply(count, unit_length(unit) * power_of_ten(type.scale - unit_scale(unit))));
    const int64_t ticks = power_of_ten(type.scale);
    const int64_t local = zone.to_local(std::clamp<int64_t>(floor_div(value, ticks), -(1LL << 40), 1LL << 40));
    const int64_t day = shift_day(floor_div(local, seconds_per_day), unit, count);
    if (day < first_date32 || day > last_date32)
        throw Error::refused("adding days or months is supported only for times from 1900 to 2299");
    const int64_t time = std::max(zone.to_time(day * seconds_per_day + floor_mod(local, seconds_per_day)), lowest);
    return wrapping_add(wrapping_multiply(time, ticks), floor_mod(value, ticks));
}

BoundFunction bind_shift(const Call& call, size_t time, TimeUnit unit, int64_t sign) {
    call.require(is_date_time(call[time]) || (is_date(call[time]) && unit >= TimeUnit::Second));
    call.require(is_native_number(call[1 - time]) || call[1 - time].id == TypeId::Interval);
    const TypePtr type = shifted_type(call.types[time], unit, call.size() > 2 ? call.text(2) : call[time].timezone);
    return {type, [=, context = call.context, &zone = TimeZone::of(*type, call.context)](const Operands& in) {
                const Integers values = integers(in[time].with(cast_column(*in[time].column, type, context)));
                const Integers counts = integers(in[1 - time]);
                return generate_integers(in.rows, type, [&](size_t i) {
                    return shift_value(values[i], *type, unit, wrapping_multiply(counts[i], sign), zone);
                });
            }};
}

/// The unit's ordinal since some fixed time, so that a difference counts the boundaries crossed.
Integers unit_ordinals(const Operand& operand, TimeUnit unit, const TimeZone& zone) {
    if (unit < TimeUnit::Second)
        return integers(operand.with(cast_scalar(*operand.column, date_time64_type(unit_scale(unit), ""), zone)));
    Integers values = unit < TimeUnit::Day ? unix_times(operand, zone) : local_times(operand, zone);
    for (int64_t& value : values) {
        if (unit >= TimeUnit::Day)
            value = floor_div(value, seconds_per_day);
        if (unit == TimeUnit::Hour)
            value -= zone.to_local(0);
        if (unit >= TimeUnit::Month)
            value = month_number(value);
        value = unit == TimeUnit::Week ? (monday_of(value) + 7) / 7 : floor_div(value, unit_length(unit));
    }
    return values;
}

BoundFunction bind_date_diff(const Call& call) {
    const auto named = find_unit(call.text(0));
    call.require(named && is_date_or_time(call[1]) && is_date_or_time(call[2]));
    const TimeUnit unit = named.value_or(TimeUnit::Day);
    const auto zone_of = [&](size_t i) -> const TimeZone& {
        return call.size() > 3 ? call.zone(3) : TimeZone::of(call[i], call.context);
    };
    const TypePtr type = simple_type(TypeId::Int64);
    return {type, [=, &start_zone = zone_of(1), &end_zone = zone_of(2)](const Operands& in) {
                const Integers start = unit_ordinals(in[1], unit, start_zone);
                const Integers end = unit_ordinals(in[2], unit, end_zone);
                return generate_integers(
                    in.rows, type, [&](size_t i) { return wrapping_add(end[i], wrapping_multiply(start[i], -1)); });
            }};
}

BoundFunction bind_now(const Call& call, const TypePtr& type) {
    const int64_t now = call.context.now.value_or(std::time(nullptr));
    return constant_function(integer_value(wrapping_multiply(now, power_of_ten(type->scale)), type));
}

BoundFunction bind_now64(const Call& call) {
    return bind_now(call, date_time64_type(static_cast<uint32_t>(call.integer_or(0, 3)), call.zone_name(1)));
}

BoundFunction bind_to_time_zone(const Call& call) {
    call.require(is_date_time(call[0]));
    const TypePtr type =
        call[0].id == TypeId::DateTime ? date_time_type(call.text(1)) : date_time64_type(call[0].scale, call.text(1));
    return monotonic({type, [](const Operands& in) { return *in[0].full(); }});
}

Binder to_unix_ticks(uint32_t scale) {
    return [scale](const Call& call) -> BoundFunction {
        call.require(call[0].id == TypeId::DateTime64);
        const uint32_t shared = std::min(scale, call[0].scale);
        const int64_t divisor = power_of_ten(call[0].scale - shared);
        return monotonic(
            integer_function(simple_type(TypeId::Int64),
                             [divisor, multiplier = power_of_ten(scale - shared)](const Operands& in, size_t i) {
                                 return wrapping_multiply(count_at(in[0], i) / divisor, multiplier);
                             }));
    };
}

Binder from_unix_ticks(uint32_t scale) {
    return [scale](const Call& call) -> BoundFunction {
        call.require(call[0].is_integer() && call[0].width <= 8);
        const TypePtr type = date_time64_type(scale, call.zone_name(1));
        return {type, [type](const Operands& in) { return from_integers(integers(in[0]), type); }};
    };
}

void add_unit_functions(Functions& functions, TimeUnit unit) {
    const std::string name(unit_name(unit));
    const auto shift = [unit](int64_t sign) {
        return [=](const Call& call) { return bind_shift(call, 0, unit, sign); };
    };
    functions.push_back({"add" + name + "s", 2, 3, shift(1)});
    functions.push_back({"subtract" + name + "s", 2, 3, shift(-1)});
    functions.push_back({"toInterval" + name, 1, 1, formula("CAST(_1, 'Interval" + name + "')")});
}

} // namespace

TimeUnit interval_unit(const Call& call, size_t i) {
    call.require(call[i].id == TypeId::Interval);
    return find_unit(call[i].name.substr(std::string_view("Interval").size())).value_or(TimeUnit::Second);
}

BoundFunction bind_interval_shift(const Call& call, int64_t sign) {
    const size_t time = call[0].id == TypeId::Interval && sign > 0 ? 1 : 0;
    return bind_shift(call, time, interval_unit(call, 1 - time), sign);
}

Functions date_arithmetic_functions() {
    Functions functions{
        {"now",
         0,
         1,
         [](const Call& call) { return bind_now(call, date_time_type(call.zone_name(0))); },
         reads_clock | any_case,
         {"current_timestamp", "localtimestamp"}},
        {"now64", 0, 2, bind_now64, reads_clock | any_case},
        {"today", 0, 0, formula("toDate(now())"), reads_clock, {"curdate", "current_date"}},
        {"yesterday", 0, 0, formula("today() - 1"), reads_clock},
        {"dateDiff", 3, 4, bind_date_diff, any_case, {"date_diff", "timestampDiff", "timestamp_diff"}},
        {"timeDiff", 2, 2, formula("dateDiff('second', _1, _2)")},
        {"addDate", 2, 2, [](const Call& call) { return bind_interval_shift(call, 1); }, any_case},
        {"subDate", 2, 2, [](const Call& call) { return bind_interval_shift(call, -1); }, any_case},
        {"toTimezone", 2, 2, bind_to_time_zone, 0, {"toTimeZone"}},
    };
    for (auto unit = static_cast<int>(TimeUnit::Nanosecond); unit <= static_cast<int>(TimeUnit::Year); ++unit)
        add_unit_functions(functions, static_cast<TimeUnit>(unit));
    uint32_t scale = 0;
    for (const std::string unit : {"Second", "Milli", "Micro", "Nano"}) {
        functions.push_back({"toUnixTimestamp64" + unit, 1, 1, to_unix_ticks(scale)});
        functions.push_back({"fromUnixTimestamp64" + unit, 1, 2, from_unix_ticks(scale)});
        scale += 3;
    }
    return functions;
}

} // namespace parts
