#include "lib/expr/calendar.h"
#include "lib/expr/cast_scalar.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/time_zone.h"

#include <algorithm>

namespace parts {
namespace {

int64_t round_down(int64_t value, int64_t step) {
    return value - floor_mod(value, step);
}

/// ClickHouse wraps, clamps or truncates these in ways that differ between functions and versions.
[[noreturn]] void refuse_rounding(const Type& from, const Type& to) {
    throw Error::refused("rounding a " + from.name + " before 1970, or past the last " + to.name +
                         ", is not supported");
}

/// Maps a local day to another day, which a DateTime result gives as the time at which it starts.
struct DayRounding {
    TypePtr from;
    TypePtr to;
    std::function<int64_t(int64_t)> round;
    const TimeZone* zone;
    /// Whether a day before 1970 that a Date32 or DateTime64 rounds to becomes the first Date.
    bool clamps;

    [[nodiscard]] int64_t apply(int64_t local) const {
        const int64_t day = floor_div(local, seconds_per_day);
        // A DateTime64 keeps its day even where a DateTime cannot hold the start of it, which then wraps.
        if (to->stored_signed() || (from->id == TypeId::DateTime64 && !is_date(*to)))
            return is_date(*to) ? round(day) : zone->first_time_at(round(day) * seconds_per_day);
        const int64_t rounded = round(from->stored_signed() ? day : std::max<int64_t>(day, 0));
        const int64_t clamped = std::max<int64_t>(rounded, 0);
        const int64_t result = is_date(*to) ? clamped : start_of_date(clamped, *zone);
        const bool too_early = local < (is_date(*from) ? 0 : zone->to_local(0)) || (rounded < 0 && !clamps);
        if (from->stored_signed() && (too_early || result > (is_date(*to) ? last_date : last_date_time)))
            refuse_rounding(*from, *to);
        return result;
    }
};

BoundFunction bind_day_rounding(const Call& call, size_t zone_argument, const TypePtr& type,
                                std::function<int64_t(int64_t)> round) {
    call.require(is_date_or_time(call[0]));
    const DayRounding rounding{call.types[0], type, std::move(round), &call.zone(zone_argument),
                               call.name != "toStartOfInterval"};
    const auto kernel = [rounding](const Operands& in) {
        const Integers local = local_times(in[0], *rounding.zone);
        return generate_integers(in.rows, rounding.to, [&](size_t i) { return rounding.apply(local[i]); });
    };
    return monotonic({type, kernel});
}

/// Steps of less than an hour count from the epoch where the zone's offsets allow, and otherwise from midnight.
/// Steps of several hours follow the wall clock.
int64_t round_time(int64_t time, TimeUnit unit, int64_t step, const TimeZone& zone) {
    const bool by_minutes = unit != TimeUnit::Hour && step % 60 == 0;
    const bool by_wall_clock = unit == TimeUnit::Hour && step > 3600;
    if (step == 1 || (!by_wall_clock && zone.offsets_are_whole(by_minutes ? 60 : 3600)))
        return round_down(time, step);
    const int64_t local = zone.to_local(time);
    const int64_t midnight = round_down(local, seconds_per_day);
    if (by_wall_clock)
        return zone.first_time_at(midnight + round_down(local - midnight, step));
    return time - floor_mod(time - zone.first_time_at(midnight), step);
}

BoundFunction bind_time_rounding(const Call& call, size_t zone_argument, const TypePtr& type, TimeUnit unit,
                                 int64_t count) {
    call.require(is_date_time(call[0]));
    return monotonic({type, [=, &zone = call.zone(zone_argument)](const Operands& in) {
                          const Integers times = unix_times(in[0], zone);
                          return generate_integers(in.rows, type, [&](size_t i) {
                              const int64_t start = round_time(times[i], unit, count * unit_length(unit), zone);
                              if (in[0].type().stored_signed() &&
                                  (start < 0 || (times[i] > last_date_time && !type->stored_signed())))
                                  refuse_rounding(in[0].type(), *type);
                              return std::max<int64_t>(start, 0);
                          });
                      }});
}

/// Rounds to `count` units of `unit_scale` places, and gives a DateTime64 of `scale` places.
BoundFunction bind_tick_rounding(const Call& call, size_t zone_argument, uint32_t scale, uint32_t unit_scale,
                                 int64_t count) {
    call.require(call[0].id == TypeId::DateTime64);
    const TypePtr type = date_time64_type(scale, call.zone_name(zone_argument));
    const int64_t step = count * power_of_ten(scale - unit_scale);
    const uint32_t shared = std::min(scale, call[0].scale);
    const int64_t divisor = power_of_ten(call[0].scale - shared);
    const int64_t multiplier = power_of_ten(scale - shared);
    return monotonic(integer_function(type, [=](const Operands& in, size_t i) {
        return round_down(wrapping_multiply(floor_div(count_at(in[0], i), divisor), multiplier), step);
    }));
}

/// Days and weeks count from 1970, months from 1900, and years from year 0.
int64_t round_day(int64_t day, TimeUnit unit, int64_t count) {
    const int64_t step = count * unit_length(unit);
    if (unit == TimeUnit::Day)
        return round_down(day, step);
    if (unit == TimeUnit::Week)
        return 4 + round_down(day - 4, step); // 1970-01-05 was a Monday.
    const int64_t origin = unit == TimeUnit::Year ? 0 : 1900 * 12;
    return first_day_of_month(origin + round_down(month_number(day) - origin, step));
}

/// `extended` gives Date32 and DateTime64 in place of Date and DateTime.
BoundFunction bind_rounding(const Call& call, size_t zone_argument, TimeUnit unit, int64_t count,
                            bool extended = false) {
    call.require(count > 0 && count <= last_date_time);
    if (unit < TimeUnit::Second)
        return bind_tick_rounding(call, zone_argument, unit_scale(unit), unit_scale(unit), count);
    const std::string zone = call.zone_name(zone_argument);
    const TypePtr time_type = extended ? date_time64_type(0, zone) : date_time_type(zone);
    if (unit < TimeUnit::Day)
        return bind_time_rounding(call, zone_argument, time_type, unit, count);
    const TypePtr type = unit == TimeUnit::Day ? time_type : simple_type(extended ? TypeId::Date32 : TypeId::Date);
    return bind_day_rounding(call, zone_argument, type, [=](int64_t day) { return round_day(day, unit, count); });
}

Binder start_of(TimeUnit unit, int64_t count = 1) {
    return [=](const Call& call) { return bind_rounding(call, 1, unit, count); };
}

Binder start_of_fraction(uint32_t places) {
    return
        [places](const Call& call) { return bind_tick_rounding(call, 1, std::max(places, call[0].scale), places, 1); };
}

Binder day_rounding(int64_t (*round)(int64_t)) {
    return [round](const Call& call) { return bind_day_rounding(call, 1, simple_type(TypeId::Date), round); };
}

/// Even modes start the week on Sunday.
Binder day_of_this_week(int64_t days_from_start) {
    return [days_from_start](const Call& call) {
        const int64_t shift = 1 - (call.integer_or(1, 0) & 1);
        return bind_day_rounding(call, 2, simple_type(TypeId::Date),
                                 [=](int64_t day) { return monday_of(day + shift) - shift + days_from_start; });
    };
}

BoundFunction bind_start_of_interval(const Call& call) {
    return bind_rounding(call, 2, interval_unit(call, 1), call.integer(1));
}

BoundFunction bind_date_trunc(const Call& call) {
    const auto unit = find_unit(call.text(0));
    call.require(unit.has_value());
    Call shifted = call;
    shifted.types.erase(shifted.types.begin());
    shifted.constants.erase(shifted.constants.begin());
    BoundFunction function = bind_rounding(shifted, 1, unit.value_or(TimeUnit::Day), 1, call[1].stored_signed());
    function.kernel = [kernel = function.kernel](Operands in) {
        in.erase(in.begin());
        return kernel(in);
    };
    return function;
}

/// Hours, minutes or seconds since the epoch.
Binder relative_time(int64_t seconds) {
    return [seconds](const Call& call) {
        call.require(is_date_or_time(call[0]));
        const TimeZone& zone = call.zone(1);
        // Hours that are not those of UTC count from the day before.
        const int64_t shift = seconds == 3600 ? seconds_per_day - zone.to_local(0) : 0;
        const TypePtr type = simple_type(TypeId::UInt32);
        return monotonic({type, [=, &zone](const Operands& in) {
                              const Integers times = unix_times(in[0], zone);
                              return generate_integers(in.rows, type, [&](size_t i) {
                                  return floor_div(
                                      times[i] + (times[i] >= 0 && zone.offsets_are_whole(3600) ? 0 : shift), seconds);
                              });
                          }});
    };
}

} // namespace

Functions date_rounding_functions() {
    return {
        {"toStartOfYear", 1, 2, start_of(TimeUnit::Year)},
        {"toStartOfISOYear", 1, 2,
         day_rounding([](int64_t day) { return monday_of(day_number({iso_year(day), 1, 4})); })},
        {"toStartOfQuarter", 1, 2, start_of(TimeUnit::Quarter)},
        {"toStartOfMonth", 1, 2, start_of(TimeUnit::Month)},
        {"toLastDayOfMonth",
         1,
         2,
         day_rounding([](int64_t day) { return first_day_of_month(month_number(day) + 1) - 1; }),
         0,
         {"last_day"}},
        {"toMonday", 1, 2, start_of(TimeUnit::Week)},
        {"toStartOfWeek", 1, 3, day_of_this_week(0)},
        {"toLastDayOfWeek", 1, 3, day_of_this_week(6)},
        {"toStartOfDay", 1, 2, start_of(TimeUnit::Day)},
        {"toStartOfHour", 1, 2, start_of(TimeUnit::Hour)},
        {"toStartOfFifteenMinutes", 1, 2, start_of(TimeUnit::Minute, 15)},
        {"toStartOfTenMinutes", 1, 2, start_of(TimeUnit::Minute, 10)},
        {"toStartOfFiveMinutes", 1, 2, start_of(TimeUnit::Minute, 5), 0, {"toStartOfFiveMinute"}},
        {"toStartOfMinute", 1, 2, start_of(TimeUnit::Minute)},
        {"timeSlot", 1, 2, start_of(TimeUnit::Minute, 30)},
        {"toStartOfSecond", 1, 2, start_of_fraction(0)},
        {"toStartOfMillisecond", 1, 2, start_of_fraction(3)},
        {"toStartOfMicrosecond", 1, 2, start_of_fraction(6)},
        {"toStartOfNanosecond", 1, 2, start_of_fraction(9)},
        {"toStartOfInterval", 2, 3, bind_start_of_interval, 0, {"time_bucket", "date_bin"}},
        {"dateTrunc", 2, 3, bind_date_trunc, any_case, {"date_trunc"}},
        {"toRelativeHourNum", 1, 2, relative_time(3600)},
        {"toRelativeMinuteNum", 1, 2, relative_time(60)},
        {"toRelativeSecondNum", 1, 2, relative_time(1)},
    };
}

} // namespace parts
