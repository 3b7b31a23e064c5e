#include "formats/base/quoting.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/time_format.h"
#include "lib/expr/time_zone.h"

#include <algorithm>

// parseDateTime and its kin, which read a time in a given layout.

namespace parts {
namespace {

/// Reads the fields of one text. A field that the format lacks keeps its value from 2000-01-01 00:00:00.
class FormattedTimeReader {
public:
    explicit FormattedTimeReader(std::string_view text) : rest_(text) {}

    /// In units of the type; nothing if the text does not fit the format or the type.
    std::optional<int64_t> read(const TimeFormat& format, const Type& type, const TimeZone& zone) {
        for (const TimeFormatItem& item : format)
            if (!read_item(item))
                return std::nullopt;
        if (!has_date_)
            date_.year = 1970;
        const bool is_short = type.id == TypeId::DateTime;
        if (!rest_.empty() || date_.year < (is_short ? 1970 : 1900) || date_.year > (is_short ? 2106 : 2299) ||
            civil_date(day_number(date_)).day != date_.day)
            return std::nullopt;
        const int64_t hour = counts_halves_ ? hour_ % 12 + (is_afternoon_ ? 12 : 0) : hour_;
        const int64_t local = day_number(date_) * seconds_per_day + hour * 3600 + minute_ * 60 + second_;
        const int64_t time = offset_ ? local - *offset_ : zone.to_time(local);
        if (is_short)
            return time < 0 ? std::nullopt : std::optional(time);
        return time * power_of_ten(type.scale) + ticks_;
    }

private:
    bool read_item(const TimeFormatItem& item) {
        has_date_ |= item.field >= TimeField::year && item.field <= TimeField::padded_day;
        counts_halves_ = item.field == TimeField::hour_of_half || (counts_halves_ && item.field != TimeField::hour);
        int64_t weekday = 0;
        switch (item.field) {
        case TimeField::literal: return take(item.literal);
        case TimeField::year: return number(item, 0, 9999, date_.year);
        case TimeField::year_of_century: return year_of_century(item);
        case TimeField::month: return number(item, 1, 12, date_.month);
        case TimeField::month_name: return name(month_names, true, item.fewest_digits == 1, date_.month);
        case TimeField::month_abbreviation: return name(month_names, false, true, date_.month);
        case TimeField::padded_day: take(' '); [[fallthrough]];
        case TimeField::day: return number(item, 1, 31, date_.day);
        case TimeField::weekday_name: return name(weekday_names, true, item.fewest_digits == 1, weekday);
        case TimeField::weekday_abbreviation: return name(weekday_names, false, true, weekday);
        case TimeField::hour: return number(item, 0, 23, hour_);
        case TimeField::hour_of_half: return number(item, 1, 12, hour_);
        case TimeField::half_of_day: return (is_afternoon_ = take_word("PM")) || take_word("AM");
        case TimeField::minute: return number(item, 0, 59, minute_);
        case TimeField::second: return number(item, 0, 59, second_);
        case TimeField::fraction: return fraction(item);
        case TimeField::ticks: return number(item, 0, INT64_MAX, ticks_);
        default: return utc_offset(item);
        }
    }

    bool take(char wanted) {
        const bool found = rest_.starts_with(wanted);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }
    bool take_word(std::string_view word) {
        const bool found = equal_ignoring_case(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(found ? word.size() : 0);
        return found;
    }
    bool number(const TimeFormatItem& item, int64_t least, int64_t most, int64_t& value) {
        const size_t count = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), item.most_digits});
        value = 0;
        for (const char digit : rest_.substr(0, count))
            value = value * 10 + (digit - '0');
        rest_.remove_prefix(count);
        return count >= item.fewest_digits && value >= least && value <= most;
    }
    bool name(std::span<const std::string_view> names, bool whole, bool abbreviated, int64_t& position) {
        const auto found = std::ranges::find_if(names, [&](std::string_view name) {
            return (whole && take_word(name)) || (abbreviated && take_word(name.substr(0, 3)));
        });
        position = found - names.begin() + 1;
        return found != names.end();
    }
    bool year_of_century(const TimeFormatItem& item) {
        const bool found = number(item, 0, 99, date_.year);
        date_.year += date_.year < 70 ? 2000 : 1900;
        return found;
    }
    bool fraction(const TimeFormatItem& item) {
        const size_t before = rest_.size();
        const bool found = number(item, 0, INT64_MAX, ticks_);
        ticks_ *= power_of_ten(static_cast<uint32_t>(item.most_digits - (before - rest_.size())));
        return found;
    }
    bool utc_offset(const TimeFormatItem& item) {
        const bool west = take('-');
        int64_t clock = 0;
        if ((!west && !take('+')) || !number(item, 0, 9999, clock))
            return false;
        offset_ = (clock / 100 * 3600 + clock % 100 * 60) * (west ? -1 : 1);
        return true;
    }

    std::string_view rest_;
    CivilDate date_{.year = 2000};
    int64_t hour_ = 0;
    int64_t minute_ = 0;
    int64_t second_ = 0;
    int64_t ticks_ = 0;
    std::optional<int64_t> offset_;
    bool has_date_ = false;
    bool counts_halves_ = false;
    bool is_afternoon_ = false;
};

struct ParseVariant {
    bool is_precise;
    bool is_joda;
    std::string_view ending;
};

TimeFormat given_format(const Call& call, const ParseVariant& variant) {
    const std::string_view usual = variant.is_precise ? "%F %T.%f" : "%F %T";
    const std::optional<TimeFormat> format =
        variant.is_joda ? parse_joda_format(call.size() > 1 ? call.text(1) : "yyyy-MM-dd HH:mm:ss")
                        : parse_mysql_format(call.size() > 1 ? call.text(1) : usual);
    call.require(call[0].id == TypeId::String && format);
    return format.value();
}

TypePtr parsed_type(const Call& call, const ParseVariant& variant, const TimeFormat& format) {
    const std::string zone = call.size() > 2 ? call.text(2) : call.context.timezone;
    if (!variant.is_precise)
        return date_time_type(zone);
    const auto ticks = std::ranges::find(format, TimeField::ticks, &TimeFormatItem::field);
    const size_t joda_scale = ticks == format.end() ? 0 : ticks->most_digits;
    return date_time64_type(variant.is_joda ? static_cast<uint32_t>(joda_scale) : 6, zone);
}

Binder time_parser(ParseVariant variant) {
    return [variant](const Call& call) -> BoundFunction {
        const TimeFormat format = given_format(call, variant);
        const TypePtr type = parsed_type(call, variant, format);
        const bool gives_null = variant.ending == "OrNull";
        return {gives_null ? nullable_type(type) : type, [=, &zone = call.zone(2)](const Operands& in) {
                    Bytes failures;
                    Column times = generate_integers(in.rows, type, [&](size_t i) {
                        const std::optional<int64_t> time =
                            FormattedTimeReader(in[0].text(i)).read(format, *type, zone);
                        if (!time && variant.ending.empty())
                            throw Error::usage(quote(in[0].text(i).substr(0, 80)) + " is no time of the given format");
                        failures.push_back(time ? 0 : 1);
                        return time.value_or(0);
                    });
                    return gives_null ? with_nulls(std::move(times), std::move(failures)) : times;
                }};
    };
}

} // namespace

Functions date_parsing_functions() {
    Functions functions;
    for (const bool is_precise : {false, true})
        for (const bool is_joda : {false, true})
            for (const char* ending : {"", "OrZero", "OrNull"})
                functions.push_back({std::string(is_precise ? "parseDateTime64" : "parseDateTime") +
                                         (is_joda ? "InJodaSyntax" : "") + ending,
                                     1, 3, time_parser({is_precise, is_joda, ending})});
    std::ranges::find(functions, "parseDateTime", &Function::name)->aliases = {"to_unixtime"};
    std::ranges::find(functions, "parseDateTimeOrNull", &Function::name)->aliases = {"str_to_date"};
    return functions;
}

} // namespace parts
