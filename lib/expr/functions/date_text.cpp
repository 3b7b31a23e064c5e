#include "lib/expr/cast_scalar.h"
#include "lib/expr/functions/families.h"
#include "lib/expr/functions/time_format.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/time_zone.h"

#include <algorithm>
#include <array>

// Dates and times to and from text and their fields.

namespace parts {
namespace {

/// Appends the field that `letter` stands for after a %. False for a letter that is not supported.
bool put_time_field(char letter, int64_t local, Bytes& out) {
    const int64_t day = floor_div(local, seconds_per_day);
    const int64_t second = floor_mod(local, seconds_per_day);
    const CivilDate date = civil_date(day);
    const auto number = [&out](int64_t value, size_t width) {
        put_padded(out, static_cast<uint64_t>(value), width);
        return true;
    };
    const auto text = [&out](std::string_view value) {
        put_bytes(out, value);
        return true;
    };
    const auto field = [&](char other) { return put_time_field(other, local, out); };
    switch (letter) {
    case 'Y': return number(date.year, 4);
    case 'y': return number(date.year % 100, 2);
    case 'C': return number(date.year / 100, 2);
    case 'G': return number(iso_year(day), 4);
    case 'Q': return number((date.month + 2) / 3, 1);
    case 'm': return number(date.month, 2);
    case 'M': return text(month_names[date.month - 1]);
    case 'b': return text(month_names[date.month - 1].substr(0, 3));
    case 'V': return number(iso_week(day), 2);
    case 'j': return number(day_of_year(day), 3);
    case 'd': return number(date.day, 2);
    case 'u': return number(day_of_week(day), 1);
    case 'w': return number(day_of_week(day) % 7, 1);
    case 'W': return text(weekday_names[day_of_week(day) - 1]);
    case 'a': return text(weekday_names[day_of_week(day) - 1].substr(0, 3));
    case 'H': return number(second / 3600, 2);
    case 'h':
    case 'I': return number((second / 3600 + 11) % 12 + 1, 2);
    case 'p': return text(second < seconds_per_day / 2 ? "AM" : "PM");
    case 'i': return number(second / 60 % 60, 2);
    case 's':
    case 'S': return number(second % 60, 2);
    case 'F': return field('Y') && text("-") && field('m') && text("-") && field('d');
    case 'D': return field('m') && text("/") && field('d') && text("/") && field('y');
    case 'R': return field('H') && text(":") && field('i');
    case 'T': return field('R') && text(":") && field('S');
    case '%': return text("%");
    default: return false;
    }
}

bool put_formatted_time(const std::string& format, int64_t local, Bytes& out) {
    for (size_t i = 0; i < format.size(); ++i) {
        if (format[i] != '%')
            out.push_back(format[i]);
        else if (!put_time_field(format[++i], local, out))
            return false;
    }
    return true;
}

BoundFunction bind_format_date_time(const Call& call) {
    Bytes sample;
    const std::string format = call.text(1);
    call.require(is_date_or_time(call[0]) && put_formatted_time(format, 0, sample));
    return {string_type(), [format, &zone = call.zone(2)](const Operands& in) {
                const Integers local = local_times(in[0], zone);
                return generate_strings(in.rows,
                                        [&](size_t i, Bytes& out) { put_formatted_time(format, local[i], out); });
            }};
}

BoundFunction bind_from_unix_timestamp(const Call& call) {
    call.require(call[0].is_integer() || call.size() > 1);
    const std::string time = call[0].is_integer() ? "toDateTime(toUInt32(_1))" : "_1";
    return bind_formula(call.size() == 1 ? time : "formatDateTime(" + time + (call.size() > 2 ? ", _2, _3)" : ", _2)"),
                        call);
}

BoundFunction bind_make_date(const Call& call) {
    call.require_integers(0);
    return integer_function(simple_type(TypeId::Date), [](const Operands& in, size_t i) {
        const CivilDate date{count_at(in[0], i), count_at(in[1], i), count_at(in[2], i)};
        const bool valid = date.year >= 1970 && date.year <= 2149 && date.month >= 1 && date.month <= 12 &&
                           date.day >= 1 && date.day <= 31;
        return valid && day_number(date) <= last_date ? day_number(date) : 0;
    });
}

BoundFunction bind_make_date_time(const Call& call) {
    call.require(std::all_of(call.types.begin(), call.types.begin() + 6, std::mem_fn(&Type::is_integer)));
    const TypePtr type = date_time_type(call.zone_name(6));
    return integer_function(type, [&zone = TimeZone::of(*type, call.context)](const Operands& in, size_t i) {
        constexpr std::pair<int64_t, int64_t> ranges[] = {{1971, 2105}, {1, 12}, {1, 31}, {0, 23}, {0, 59}, {0, 59}};
        std::array<int64_t, std::size(ranges)> fields{};
        for (size_t field = 0; field < fields.size(); ++field) {
            fields[field] = count_at(in[field], i);
            if (fields[field] < ranges[field].first || fields[field] > ranges[field].second)
                throw Error::refused("makeDateTime is supported only for valid times from 1971 to 2105");
        }
        const auto [year, month, day, hour, minute, second] = fields;
        return zone.to_time(day_number({year, month, day}) * seconds_per_day + hour * 3600 + minute * 60 + second);
    });
}

} // namespace

Functions date_text_functions() {
    return {
        {"formatDateTime", 2, 3, bind_format_date_time, 0, {"date_format"}},
        {"fromUnixTimestamp", 1, 3, bind_from_unix_timestamp, 0, {"from_unixtime"}},
        {"monthName", 1, 1, formula("formatDateTime(_1, '%M')"), any_case},
        {"UUIDv7ToDateTime", 1, 1,
         formula("fromUnixTimestamp64Milli(toInt64(bitShiftRight(toUInt128(_1), 80)) * (substring(toString(_1), 15, 1) "
                 "= '7'))")},
        {"makeDate", 3, 3, bind_make_date, any_case},
        {"makeDateTime", 6, 7, bind_make_date_time, any_case},
        {"YYYYMMDDToDate", 1, 1, formula("makeDate(intDiv(_1, 10000), intDiv(_1, 100) % 100, _1 % 100)"), any_case},
    };
}

} // namespace parts
