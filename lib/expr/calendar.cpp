#include "lib/expr/calendar.h"

#include "formats/base/quoting.h"

#include <algorithm>
#include <array>

namespace parts {
namespace {

// Years counted from March end with the leap day, and repeat every 400.
constexpr int64_t days_per_era = 146097;
constexpr int64_t days_from_first_era = 719468;

struct UnitFacts {
    std::string_view name;
    int64_t length;
    std::array<std::string_view, 2> abbreviations;
};

constexpr auto unit_facts = std::to_array<UnitFacts>({
    {"Nanosecond", 1, {"ns", "ns"}},
    {"Microsecond", 1, {"us", "u"}},
    {"Millisecond", 1, {"ms", "ms"}},
    {"Second", 1, {"ss", "s"}},
    {"Minute", 60, {"mi", "n"}},
    {"Hour", 3600, {"hh", "h"}},
    {"Day", 1, {"dd", "d"}},
    {"Week", 7, {"wk", "ww"}},
    {"Month", 1, {"mm", "m"}},
    {"Quarter", 3, {"qq", "q"}},
    {"Year", 12, {"yy", "yyyy"}},
});

} // namespace

CivilDate civil_date(int64_t day) {
    const int64_t era = floor_div(day + days_from_first_era, days_per_era);
    const int64_t in_era = day + days_from_first_era - era * days_per_era;
    const int64_t year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    const int64_t in_year = in_era - (365 * year + year / 4 - year / 100);
    const int64_t from_march = (5 * in_year + 2) / 153;
    return {year + era * 400 + (from_march >= 10 ? 1 : 0), (from_march + 2) % 12 + 1,
            in_year - (153 * from_march + 2) / 5 + 1};
}

int64_t day_number(CivilDate date) {
    const int64_t years = date.year - (date.month <= 2 ? 1 : 0);
    const int64_t year = floor_mod(years, 400);
    const int64_t in_year = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return floor_div(years, 400) * days_per_era + year * 365 + year / 4 - year / 100 + in_year - days_from_first_era;
}

int64_t month_number(int64_t day) {
    const CivilDate date = civil_date(day);
    return date.year * 12 + date.month - 1;
}

int64_t first_day_of_month(int64_t month) {
    return day_number({floor_div(month, 12), floor_mod(month, 12) + 1, 1});
}

int64_t add_months(int64_t day, int64_t months) {
    const int64_t month = month_number(day) + months;
    return std::min(first_day_of_month(month) + civil_date(day).day, first_day_of_month(month + 1)) - 1;
}

int64_t day_of_year(int64_t day) {
    return day - day_number({civil_date(day).year, 1, 1}) + 1;
}

int64_t iso_year(int64_t day) {
    return civil_date(monday_of(day) + 3).year;
}

int64_t iso_week(int64_t day) {
    return (day_of_year(monday_of(day) + 3) + 6) / 7;
}

std::string_view unit_name(TimeUnit unit) {
    return unit_facts[static_cast<size_t>(unit)].name;
}

std::optional<TimeUnit> find_unit(std::string_view name) {
    for (size_t i = 0; i < unit_facts.size(); ++i) {
        const UnitFacts& unit = unit_facts[i];
        const std::string plural = std::string(unit.name) + "s";
        for (const auto spelling : {unit.name, std::string_view(plural), unit.abbreviations[0], unit.abbreviations[1]})
            if (equal_ignoring_case(name, spelling))
                return static_cast<TimeUnit>(i);
    }
    return std::nullopt;
}

uint32_t unit_scale(TimeUnit unit) {
    return unit < TimeUnit::Second ? 9 - 3 * static_cast<uint32_t>(unit) : 0;
}

int64_t unit_length(TimeUnit unit) {
    return unit_facts[static_cast<size_t>(unit)].length;
}

} // namespace parts
