#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// The two languages in which parseDateTime and its kin are told the layout of a time.

namespace parts {

constexpr auto month_names =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});
constexpr auto weekday_names =
    std::to_array<std::string_view>({"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

// clang-format off
enum class TimeField : uint8_t {
    literal, year, year_of_century, month, month_name, month_abbreviation, day, padded_day, weekday_name,
    weekday_abbreviation, hour, hour_of_half, half_of_day, minute, second, fraction, ticks, utc_offset,
};
// clang-format on

struct TimeFormatItem {
    TimeField field = TimeField::literal;
    size_t fewest_digits = 2;
    size_t most_digits = 2;
    char literal = 0;
};

using TimeFormat = std::vector<TimeFormatItem>;

/// These two give nothing for a format that has a field which is not supported.
std::optional<TimeFormat> parse_mysql_format(std::string_view format);
std::optional<TimeFormat> parse_joda_format(std::string_view format);

} // namespace parts
