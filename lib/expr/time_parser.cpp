#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/expr/calendar.h"
#include "lib/expr/operand.h"
#include "lib/expr/text_parser.h"
#include "lib/expr/time_zone.h"

#include <algorithm>

namespace parts {
namespace {

constexpr std::string_view time_digits = "0123456789";

/// Consumes text from the left.
struct TimeScanner {
    std::string_view rest;

    [[nodiscard]] size_t digits_ahead() const { return std::min(rest.find_first_not_of(time_digits), rest.size()); }
    bool skip_one_of(std::string_view characters) {
        const bool found = !rest.empty() && characters.find(rest.front()) != std::string_view::npos;
        rest.remove_prefix(found ? 1 : 0);
        return found;
    }
    bool number(size_t fewest, size_t most, int64_t& value) {
        const size_t count = std::min(digits_ahead(), most);
        value = 0;
        for (const char digit : rest.substr(0, count))
            value = value * 10 + (digit - '0');
        rest.remove_prefix(count);
        return count >= fewest;
    }
    /// The digits of a fraction of a second, in units of the scale.
    int64_t fraction_digits(uint32_t scale) {
        const auto given = static_cast<uint32_t>(std::min<size_t>(digits_ahead(), scale));
        int64_t ticks = 0;
        number(0, scale, ticks);
        rest.remove_prefix(digits_ahead());
        return ticks * power_of_ten(scale - given);
    }
    int64_t fraction(uint32_t scale) { return skip_one_of(".") ? fraction_digits(scale) : 0; }
    bool date(CivilDate& date) {
        if (digits_ahead() >= 8)
            return number(4, 4, date.year) && number(2, 2, date.month) && number(2, 2, date.day);
        return number(4, 4, date.year) && skip_one_of("-/.") && number(1, 2, date.month) && skip_one_of("-/.") &&
               number(1, 2, date.day);
    }
    /// An optional time of day.
    bool clock(int64_t& seconds) {
        seconds = 0;
        if (!skip_one_of(" T") && digits_ahead() == 0)
            return true;
        int64_t hour = 0;
        int64_t minute = 0;
        const bool packed = digits_ahead() == 6;
        const bool read = number(2, 2, hour) && (packed || skip_one_of(":")) && number(2, 2, minute) &&
                          (!(packed || skip_one_of(":")) || number(2, 2, seconds));
        const bool valid = hour < 24 && minute < 60 && seconds < 60;
        seconds += hour * 3600 + minute * 60;
        return read && valid;
    }
    std::optional<int64_t> utc_offset() {
        TimeScanner ahead = *this;
        ahead.skip_one_of(" ");
        const bool west = ahead.rest.starts_with('-');
        int64_t hours = 0;
        int64_t minutes = 0;
        if (ahead.skip_one_of("+-") && ahead.number(2, 2, hours)) {
            ahead.skip_one_of(":");
            if (!ahead.rest.empty() && !ahead.number(2, 2, minutes))
                return std::nullopt;
        } else if (ahead.rest == "Z" || ahead.rest == "UTC" || ahead.rest == "GMT") {
            ahead.rest = {};
        } else {
            return std::nullopt;
        }
        rest = ahead.rest;
        return (hours * 3600 + minutes * 60) * (west ? -1 : 1);
    }
};

bool is_real_date(const CivilDate& date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 && civil_date(day_number(date)).day == date.day;
}

/// ClickHouse guesses at many more spellings than those known here; only text without a digit is surely no date.
std::optional<int64_t> unknown_spelling(std::string_view text, const Type& type) {
    if (text.find_first_of(time_digits) == std::string_view::npos)
        return std::nullopt;
    throw Error::refused("cannot tell what ClickHouse makes of " + quote(text.substr(0, 80)) + " as a " + type.name,
                         "write it as 'YYYY-MM-DD hh:mm:ss', or leave this work to a ClickHouse server");
}

std::optional<int64_t> parse_day(std::string_view text, const Type& type) {
    TimeScanner in{text};
    CivilDate date;
    int64_t seconds = 0;
    if (!in.date(date) || (!in.rest.empty() && !(text.size() >= 19 && in.clock(seconds))))
        return unknown_spelling(text, type);
    in.fraction(0);
    if (date.year == 0 && type.id == TypeId::Date && in.rest.empty())
        return 0;
    if (!in.rest.empty() || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31)
        return unknown_spelling(text, type);
    const int64_t day = day_number(date);
    return type.id == TypeId::Date ? std::clamp<int64_t>(day, 0, last_date)
                                   : std::clamp(day, first_date32, last_date32);
}

std::optional<int64_t> stored_time(int64_t time, int64_t fraction, const Type& type) {
    if (type.id == TypeId::DateTime)
        return std::clamp<int64_t>(time, 0, last_date_time);
    int64_t ticks = 0;
    if (__builtin_mul_overflow(time, power_of_ten(type.scale), &ticks))
        return std::nullopt;
    return wrapping_add(ticks, fraction);
}

std::optional<int64_t> parse_moment(std::string_view text, const Type& type, const TimeZone& zone) {
    TimeScanner in{text};
    int64_t time = 0;
    int64_t fraction = 0;
    if (in.digits_ahead() == 9 || in.digits_ahead() == 10 || in.digits_ahead() == 13) {
        const bool milliseconds = in.digits_ahead() == 13;
        in.number(9, 10, time);
        if (milliseconds || (type.id == TypeId::DateTime64 && in.skip_one_of(".")))
            fraction = in.fraction_digits(type.scale);
    } else {
        CivilDate date;
        if (!in.date(date) || !is_real_date(date) || date.year < 1900 || date.year > 2299 || !in.clock(time))
            return unknown_spelling(text, type);
        fraction = in.fraction(type.scale);
        time += day_number(date) * seconds_per_day;
        const auto offset = in.utc_offset();
        time = offset ? time - *offset : zone.to_time(time);
    }
    if (!in.rest.empty())
        return unknown_spelling(text, type);
    return stored_time(time, fraction, type);
}

std::optional<int64_t> parse_duration(std::string_view text, const Type& type) {
    TimeScanner in{text};
    const bool negative = in.skip_one_of("-");
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    const bool read = in.number(1, 3, hours) && in.skip_one_of(":") && in.number(2, 2, minutes) &&
                      in.skip_one_of(":") && in.number(2, 2, seconds);
    const int64_t fraction = in.fraction(type.scale);
    if (!read || !in.rest.empty() || minutes > 59 || seconds > 59)
        return unknown_spelling(text, type);
    return ((hours * 3600 + minutes * 60 + seconds) * power_of_ten(type.scale) + fraction) * (negative ? -1 : 1);
}

} // namespace

std::optional<int64_t> parse_fixed_date_time(std::string_view text, const Type& type, const TimeZone& zone) {
    TimeScanner in{text};
    const bool extended = type.id == TypeId::DateTime64;
    int64_t time = 0;
    if (text.empty() && extended)
        return 0;
    if (in.digits_ahead() >= 5 && in.digits_ahead() <= 10) {
        in.number(5, 10, time);
    } else {
        CivilDate date;
        if (text.size() < 10 || !in.date(date) || in.rest.size() != text.size() - 10)
            return unknown_spelling(text, type);
        if (!in.rest.empty() && text.size() < 19)
            return std::nullopt;
        if (!in.clock(time) || (date.year != 0 && (!is_real_date(date) || date.year < 1900 || date.year > 2299)))
            return unknown_spelling(text, type);
        time = date.year == 0 ? 0 : zone.to_time(time + day_number(date) * seconds_per_day);
    }
    const int64_t fraction = extended ? in.fraction(type.scale) : 0;
    return in.rest.empty() ? stored_time(time, fraction, type) : std::nullopt;
}

std::optional<int64_t> parse_date_or_time(std::string_view text, const Type& type, const TimeZone& zone) {
    if (is_date(type))
        return parse_day(text, type);
    return is_date_time(type) ? parse_moment(text, type, zone) : parse_duration(text, type);
}

} // namespace parts
