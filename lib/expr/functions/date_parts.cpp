#include "lib/expr/calendar.h"
#include "lib/expr/cast_scalar.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/time_zone.h"

// Functions of what the wall clock or the calendar shows.

namespace parts {
namespace {

using LocalFunction = std::function<int64_t(int64_t local)>;

int64_t local_day(int64_t local) {
    return floor_div(local, seconds_per_day);
}

LocalFunction of_day(int64_t (*function)(int64_t day)) {
    return [function](int64_t local) { return function(local_day(local)); };
}

LocalFunction units_of(int64_t seconds) {
    return [seconds](int64_t local) { return floor_div(local, seconds); };
}

int64_t year_of(int64_t day) {
    return civil_date(day).year;
}

int64_t year_month_day(int64_t day) {
    const CivilDate date = civil_date(day);
    return date.year * 10000 + date.month * 100 + date.day;
}

int64_t year_to_second(int64_t local) {
    const int64_t second = floor_mod(local, seconds_per_day);
    return year_month_day(local_day(local)) * 1000000 + second / 3600 * 10000 + second / 60 % 60 * 100 + second % 60;
}

struct DatePart {
    TypeId result;
    LocalFunction value;
    /// The value grows as long as this stays the same. Empty if it always grows.
    LocalFunction period;
    bool needs_time = false;
};

BoundFunction bind_date_part(const Call& call, const DatePart& part, size_t zone_argument) {
    call.require(part.needs_time ? is_date_time(call[0]) : is_date_or_time(call[0]));
    const TimeZone& zone = call.zone(zone_argument);
    const TypePtr type = simple_type(part.result);
    const auto kernel = [&zone, type, value = part.value](const Operands& in) {
        const Integers local = local_times(in[0], zone);
        return generate_integers(in.rows, type, [&](size_t i) { return value(local[i]); });
    };
    if (!part.period)
        return {type, kernel, always_increasing};
    return {type, kernel, [&zone, period = part.period](RangeEnd left, RangeEnd right) {
                const auto period_at = [&](RangeEnd end) {
                    return period(local_times(Operand::of(slice(*end.column, end.row, end.row + 1)), zone)[0]);
                };
                return Monotonicity{.monotonic = left.column != nullptr && right.column != nullptr &&
                                                 period_at(left) == period_at(right)};
            }};
}

Binder date_part(TypeId result, LocalFunction value, LocalFunction period = {}) {
    return [part = DatePart{result, std::move(value), std::move(period)}](const Call& call) {
        return bind_date_part(call, part, 1);
    };
}

/// The count of `seconds` within the current `period`.
Binder clock_part(int64_t seconds, int64_t period) {
    const DatePart part{TypeId::UInt8, [=](int64_t local) { return floor_mod(local, period) / seconds; },
                        units_of(period), true};
    return [part](const Call& call) { return bind_date_part(call, part, 1); };
}

/// Modes 0 and 1 start on Monday, 2 and 3 on Sunday; 1 and 2 count from zero.
BoundFunction bind_day_of_week(const Call& call) {
    const int64_t mode = call.integer_or(1, 0) & 3;
    const auto value = [mode](int64_t local) {
        return day_of_week(local_day(local) + mode / 2) - (mode == 1 || mode == 2 ? 1 : 0);
    };
    return bind_date_part(
        call, {TypeId::UInt8, value, [mode](int64_t local) { return monday_of(local_day(local) + mode / 2); }}, 2);
}

struct YearAndWeek {
    int64_t year;
    int64_t week;
};

/// MySQL's modes. Bit 0: weeks start on Monday. Bit 1: no week 0. In modes 1, 3, 4 and 6, week 1 is the first with
/// four days in the year; in the others, the first whole one.
YearAndWeek week_of(int64_t day, int64_t mode) {
    const bool monday_first = (mode & 1) != 0;
    const int64_t deciding_day = monday_first == ((mode & 4) == 0) ? 3 : 0;
    const int64_t anchor = (monday_first ? monday_of(day) : monday_of(day + 1) - 1) + deciding_day;
    const int64_t year = year_of((mode & 2) != 0 ? anchor : day);
    return {year, floor_div(anchor - day_number({year, 1, 1}), 7) + 1};
}

Binder numbered_week(bool with_year) {
    return [with_year](const Call& call) {
        const int64_t mode = call.integer_or(1, 0);
        call.require(mode >= 0 && mode < 8);
        const auto value = [=](int64_t local) {
            const auto [year, week] = week_of(local_day(local), with_year ? mode | 2 : mode);
            return with_year ? year * 100 + week : week;
        };
        BoundFunction function = bind_date_part(call, {with_year ? TypeId::UInt32 : TypeId::UInt8, value}, 2);
        return with_year ? function : monotonic(function, nullptr);
    };
}

int64_t relative_day(int64_t day) {
    if (day < 0 || day > last_date)
        throw Error::refused("toRelativeDayNum and toRelativeWeekNum are supported only from 1970 to 2149");
    return day;
}

int64_t relative_week(int64_t day) {
    return (monday_of(relative_day(day)) + 7) / 7;
}

} // namespace

Functions date_part_functions() {
    const LocalFunction year = of_day(year_of);
    const LocalFunction month = of_day(month_number);
    return {
        {"toYear", 1, 2, date_part(TypeId::UInt16, year), 0, {"year"}},
        {"toQuarter",
         1,
         2,
         date_part(TypeId::UInt8, of_day([](int64_t day) { return (civil_date(day).month + 2) / 3; }), year),
         0,
         {"quarter"}},
        {"toMonth",
         1,
         2,
         date_part(TypeId::UInt8, of_day([](int64_t day) { return civil_date(day).month; }), year),
         0,
         {"month"}},
        {"toDayOfYear", 1, 2, date_part(TypeId::UInt16, of_day(day_of_year), year), 0, {"dayOfYear"}},
        {"toDayOfMonth",
         1,
         2,
         date_part(TypeId::UInt8, of_day([](int64_t day) { return civil_date(day).day; }), month),
         0,
         {"day", "dayOfMonth"}},
        {"toDayOfWeek", 1, 3, bind_day_of_week, 0, {"dayOfWeek"}},
        {"toHour", 1, 2, clock_part(3600, seconds_per_day), 0, {"hour"}},
        {"toMinute", 1, 2, clock_part(60, 3600), 0, {"minute"}},
        {"toSecond", 1, 2, clock_part(1, 60), 0, {"second"}},
        {"toMillisecond",
         1,
         1,
         formula("toUInt16(positiveModulo(toUnixTimestamp64Milli(toDateTime64(_1, 3)), 1000))"),
         0,
         {"millisecond"}},
        {"toISOYear", 1, 2, date_part(TypeId::UInt16, of_day(iso_year))},
        {"toISOWeek", 1, 2, date_part(TypeId::UInt8, of_day(iso_week), of_day(iso_year))},
        {"toWeek", 1, 3, numbered_week(false), 0, {"week"}},
        {"toYearWeek", 1, 3, numbered_week(true), 0, {"yearWeek"}},
        {"toYYYYMM", 1, 2, date_part(TypeId::UInt32, of_day([](int64_t day) { return year_month_day(day) / 100; }))},
        {"toYYYYMMDD", 1, 2, date_part(TypeId::UInt32, of_day(year_month_day))},
        {"toYYYYMMDDhhmmss", 1, 2, date_part(TypeId::UInt64, year_to_second)},
        {"toRelativeYearNum", 1, 2, date_part(TypeId::UInt16, year)},
        {"toRelativeQuarterNum", 1, 2,
         date_part(TypeId::UInt32, of_day([](int64_t day) { return month_number(day) / 3; }))},
        {"toRelativeMonthNum", 1, 2,
         date_part(TypeId::UInt32, of_day([](int64_t day) { return month_number(day) + 1; }))},
        {"toRelativeWeekNum", 1, 2, date_part(TypeId::UInt32, of_day(relative_week))},
        {"toRelativeDayNum", 1, 2, date_part(TypeId::UInt32, of_day(relative_day))},
    };
}

} // namespace parts
