#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The Gregorian calendar. A "day" counts from 1970-01-01.

namespace parts {

constexpr int64_t seconds_per_day = 86400;
constexpr int64_t last_date = 65535;
constexpr int64_t last_date_time = 4294967295;
constexpr int64_t first_date32 = -25567; ///< 1900-01-01
constexpr int64_t last_date32 = 120529;  ///< 2299-12-31

/// These two take a positive divisor.
constexpr int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t a, int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}
constexpr int64_t wrapping_add(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t wrapping_multiply(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}
/// The exponent is at most 18.
constexpr int64_t power_of_ten(uint32_t exponent) {
    int64_t power = 1;
    for (; exponent > 0; --exponent)
        power *= 10;
    return power;
}

struct CivilDate {
    int64_t year = 1970;
    int64_t month = 1;
    int64_t day = 1;
};

CivilDate civil_date(int64_t day);
/// A day past the end of its month runs into the next.
int64_t day_number(CivilDate date);
/// Months since the start of year 0, and the first day of such a month.
int64_t month_number(int64_t day);
int64_t first_day_of_month(int64_t month);
/// Keeps the day of the month, or takes the last one that the new month has.
int64_t add_months(int64_t day, int64_t months);
int64_t day_of_year(int64_t day);
/// Monday is 1.
constexpr int64_t day_of_week(int64_t day) {
    return floor_mod(day + 3, 7) + 1;
}
constexpr int64_t monday_of(int64_t day) {
    return day + 1 - day_of_week(day);
}
int64_t iso_year(int64_t day);
int64_t iso_week(int64_t day);

enum class TimeUnit : uint8_t {
    Nanosecond,
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year
};

/// "Second", as in toIntervalSecond.
std::string_view unit_name(TimeUnit unit);
/// From a name in any case, singular or plural, or an abbreviation such as "ss".
std::optional<TimeUnit> find_unit(std::string_view name);
/// The decimal places of a second that the unit needs.
uint32_t unit_scale(TimeUnit unit);
/// Seconds in a Second, Minute or Hour; days in a Day or Week; months in a Month, Quarter or Year; otherwise 1.
int64_t unit_length(TimeUnit unit);

} // namespace parts
