#include "lib/expr/cast_scalar.h"

#include "formats/base/error.h"
#include "lib/expr/calendar.h"
#include "lib/expr/time_zone.h"
#include "lib/expr/wide_numbers.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

Column number_from(const Column& from, const TypePtr& to) {
    const Operand source = Operand::over(from);
    const Type& type = *from.type;
    if (to->is_bool) {
        const Doubles values = doubles(source);
        return generate_integers(source.rows, to, [&](size_t i) { return values[i] != 0; });
    }
    if (to->id == TypeId::Float32 && type.is_integer() && type.width == 8) {
        // Going through a double would round twice.
        Column out(to);
        for (const int64_t value : integers(source))
            put(out.data,
                type.stored_signed() ? static_cast<float>(value) : static_cast<float>(static_cast<uint64_t>(value)));
        return out;
    }
    if (to->is_float())
        return from_doubles(doubles(source), to);
    const bool native = to->width <= 8 && to->id != TypeId::Decimal && to->scale == 0;
    if (type.is_float()) {
        const Doubles values = doubles(source);
        if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
            throw Error::usage("inf and nan cannot be converted to " + to->name);
        return native ? from_integers(integers(source), to) : wide_from_doubles(values, to, type.id == TypeId::Float32);
    }
    return native && type.scale == 0 ? from_integers(integers(source), to) : wide_convert(from, to);
}

/// Numbers as seconds or days, kept within [lowest, highest].
Integers clamped_numbers(const Column& from, int64_t lowest, int64_t highest) {
    Integers out;
    for (const double value : doubles(Operand::over(from))) {
        if (std::isnan(value))
            throw Error::usage("nan is not a date");
        if (value >= 0x1p63 && from.type->id == TypeId::UInt64)
            throw Error::refused("converting a number of 2^63 or more to a date is not supported");
        out.push_back(
            static_cast<int64_t>(std::clamp(value, static_cast<double>(lowest), static_cast<double>(highest))));
    }
    return out;
}

Column date_from(const Column& from, const TypePtr& to, const TimeZone& zone) {
    const Operand source = Operand::over(from);
    if (is_date_or_time(*from.type)) {
        const Integers local = local_times(source, zone);
        const int64_t lowest = from.type->id == TypeId::DateTime && to->id == TypeId::Date ? 0 : INT64_MIN;
        return generate_integers(source.rows, to,
                                 [&](size_t i) { return std::max(floor_div(local[i], seconds_per_day), lowest); });
    }
    if (!is_native_number(*from.type))
        refuse_cast(*from.type, *to);
    // A number too large for a day is a Unix time.
    const bool extended = to->id == TypeId::Date32;
    const int64_t last_day = extended ? last_date32 : last_date;
    const int64_t last_time = extended ? (last_date32 + 1) * seconds_per_day - 1 : last_date_time;
    const Integers values = clamped_numbers(from, extended ? first_date32 : 0, last_time);
    return generate_integers(source.rows, to, [&](size_t i) {
        return values[i] <= last_day ? values[i]
                                     : std::min(floor_div(zone.to_local(values[i]), seconds_per_day), last_day);
    });
}

Column date_time_from(const Column& from, const TypePtr& to, const TimeZone& zone) {
    const Type& type = *from.type;
    const bool extended = to->id == TypeId::DateTime64;
    if (extended && (type.id == TypeId::DateTime64 || type.id == TypeId::Decimal))
        return wide_convert(from, to);
    if (!is_date_or_time(type) && !is_native_number(type))
        refuse_cast(type, *to);
    const int64_t lowest = extended ? first_date32 * seconds_per_day : 0;
    const int64_t highest = extended ? (last_date32 + 1) * seconds_per_day - 1 : last_date_time;
    if (extended && type.is_float()) {
        Doubles seconds = doubles(Operand::over(from));
        for (double& value : seconds)
            value = std::clamp(value, static_cast<double>(lowest), static_cast<double>(highest));
        return wide_from_doubles(seconds, to, type.id == TypeId::Float32);
    }
    Integers times =
        is_date_or_time(type) ? unix_times(Operand::over(from), zone) : clamped_numbers(from, lowest, highest);
    const int64_t unit = power_of_ten(to->scale);
    for (int64_t& time : times)
        if (__builtin_mul_overflow(time, unit, &time))
            throw Error::usage("a value is too large for " + to->name);
    return from_integers(times, to);
}

Column enum_from(const Column& from, const TypePtr& to) {
    Integers values = integers(Operand::over(from));
    for (const int64_t value : values)
        if (!std::ranges::binary_search(to->enum_items, value, {}, &EnumItem::value))
            throw Error::usage(std::to_string(value) + " is not a value of " + to->name);
    return from_integers(values, to);
}

Column address_from(const Column& from, const TypePtr& to) {
    constexpr std::string_view mapped_prefix{"\0\0\0\0\0\0\0\0\0\0\xFF\xFF", 12};
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row) {
        const std::string_view address = from.bytes_at(row);
        if (to->id == TypeId::IPv6)
            put_bytes(out.data, mapped_prefix);
        else if (!address.starts_with(mapped_prefix))
            throw Error::usage("an IPv6 address does not map an IPv4 address");
        put(out.data, __builtin_bswap32(load<uint32_t>(&address[address.size() - 4])));
    }
    return out;
}

/// A UUID stores its high half first.
Column uuid_as_number(const Column& from, const TypePtr& to) {
    Column out(to);
    for (size_t row = 0; row < from.size(); ++row) {
        put_bytes(out.data, from.bytes_at(row).substr(8));
        put_bytes(out.data, from.bytes_at(row).substr(0, 8));
    }
    return out;
}

} // namespace

void refuse_cast(const Type& from, const Type& to) {
    throw Error::refused("converting " + from.name + " to " + to.name + " is not supported");
}

int64_t start_of_date(int64_t day, const TimeZone& zone) {
    const int64_t start = zone.first_time_at(day * seconds_per_day);
    return start >= 0 ? start : zone.first_time_at((day + 1) * seconds_per_day);
}

Integers unix_times(const Operand& operand, const TimeZone& zone) {
    Integers values = integers(operand);
    const int64_t unit = power_of_ten(operand.type().scale);
    if (is_date(operand.type()))
        for (int64_t& day : values)
            day = operand.type().id == TypeId::Date ? start_of_date(day, zone)
                                                    : zone.first_time_at(day * seconds_per_day);
    else if (operand.type().id == TypeId::DateTime64)
        for (int64_t& ticks : values)
            ticks = std::clamp<int64_t>(floor_div(ticks, unit), -(1LL << 40), 1LL << 40);
    return values;
}

Integers local_times(const Operand& operand, const TimeZone& zone) {
    const bool days = is_date(operand.type());
    Integers values = days ? integers(operand) : unix_times(operand, zone);
    for (int64_t& value : values)
        value = days ? value * seconds_per_day : zone.to_local(value);
    return values;
}

Column cast_scalar(const Column& from, const TypePtr& to, const TimeZone& zone) {
    const Type& type = *from.type;
    const auto is_duration = [](const Type& of) { return of.id == TypeId::Time || of.id == TypeId::Time64; };
    const bool numeric = (type.id >= TypeId::UInt8 && type.id <= TypeId::Enum16) || type.id == TypeId::IPv4;
    if (type.id == to->id && type.width == to->width && type.scale == to->scale && !to->is_bool && !to->is_enum() &&
        type.id != TypeId::Interval)
        return with_type(from, to);
    if ((to->is_number() && numeric) || (to->id == TypeId::Interval && is_native_number(type)) ||
        (to->id == TypeId::IPv4 && type.is_unsigned_integer() && type.width <= 8) ||
        (is_duration(*to) && (is_duration(type) || type.is_integer())))
        return number_from(from, to);
    if (is_date(*to))
        return date_from(from, to, zone);
    if (is_date_time(*to))
        return date_time_from(from, to, zone);
    if (to->is_enum() && (is_native_number(type) || type.is_enum()))
        return enum_from(from, to);
    if (type.id == TypeId::UUID && to->id == TypeId::UInt128)
        return uuid_as_number(from, to);
    if ((type.id == TypeId::IPv4 && to->id == TypeId::IPv6) || (type.id == TypeId::IPv6 && to->id == TypeId::IPv4))
        return address_from(from, to);
    refuse_cast(type, *to);
}

} // namespace parts
