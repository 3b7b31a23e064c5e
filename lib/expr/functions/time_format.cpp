#include "lib/expr/functions/time_format.h"

#include <algorithm>
#include <cctype>

namespace parts {
namespace {

using Field = TimeField;

std::optional<TimeFormatItem> mysql_item(char letter) {
    switch (letter) {
    case 'Y': return {{Field::year, 4, 4}};
    case 'y': return {{Field::year_of_century}};
    case 'm': return {{Field::month}};
    case 'c': return {{Field::month, 1, 2}};
    case 'M': return {{Field::month_name}};
    case 'b': return {{Field::month_abbreviation}};
    case 'd': return {{Field::day}};
    case 'e': return {{Field::padded_day, 1, 2}};
    case 'W': return {{Field::weekday_name}};
    case 'a': return {{Field::weekday_abbreviation}};
    case 'H': return {{Field::hour}};
    case 'k': return {{Field::hour, 1, 2}};
    case 'h':
    case 'I': return {{Field::hour_of_half}};
    case 'l': return {{Field::hour_of_half, 1, 2}};
    case 'p': return {{Field::half_of_day}};
    case 'i': return {{Field::minute}};
    case 's':
    case 'S': return {{Field::second}};
    case 'f': return {{Field::fraction, 1, 6}};
    case 'z': return {{Field::utc_offset, 4, 4}};
    case '%': return {{.literal = '%'}};
    default: return std::nullopt;
    }
}

std::string_view mysql_shorthand(char letter) {
    switch (letter) {
    case 'F': return "%Y-%m-%d";
    case 'T': return "%H:%i:%s";
    case 'R': return "%H:%i";
    case 'r': return "%h:%i %p";
    default: return {};
    }
}

/// A letter that stands `count` times.
std::optional<TimeFormatItem> joda_item(char letter, size_t count) {
    const size_t most = std::max<size_t>(count, 2);
    switch (letter) {
    case 'y':
    case 'Y': return count == 2 ? TimeFormatItem{Field::year_of_century} : TimeFormatItem{Field::year, 1, 4};
    case 'M': return {{count <= 2 ? Field::month : Field::month_name, 1, 2}};
    case 'd': return {{Field::day, 1, most}};
    case 'E': return {{Field::weekday_name, 1}};
    case 'H': return {{Field::hour, 1, most}};
    case 'h': return {{Field::hour_of_half, 1, most}};
    case 'a': return {{Field::half_of_day}};
    case 'm': return {{Field::minute, 1, most}};
    case 's': return {{Field::second, 1, most}};
    case 'S': return count > 6 ? std::nullopt : std::optional(TimeFormatItem{Field::ticks, 1, count});
    case 'Z': return {{Field::utc_offset, 4, 4}};
    default: return std::nullopt;
    }
}

} // namespace

std::optional<TimeFormat> parse_mysql_format(std::string_view format) {
    TimeFormat items;
    for (size_t i = 0; i < format.size(); ++i) {
        if (format[i] != '%') {
            items.push_back({.literal = format[i]});
            continue;
        }
        const char letter = ++i < format.size() ? format[i] : '\0';
        const TimeFormat spelled_out = parse_mysql_format(mysql_shorthand(letter)).value();
        items.insert(items.end(), spelled_out.begin(), spelled_out.end());
        if (const std::optional<TimeFormatItem> item = mysql_item(letter))
            items.push_back(*item);
        else if (spelled_out.empty())
            return std::nullopt;
    }
    return items;
}

std::optional<TimeFormat> parse_joda_format(std::string_view format) {
    TimeFormat items;
    bool is_quoted = false;
    for (size_t i = 0; i < format.size(); ++i) {
        const char letter = format[i];
        if (format.substr(i).starts_with("''")) {
            items.push_back({.literal = format[++i]});
        } else if (letter == '\'') {
            is_quoted = !is_quoted;
        } else if (is_quoted || std::isalpha(static_cast<unsigned char>(letter)) == 0) {
            items.push_back({.literal = letter});
        } else {
            const size_t count = std::min(format.find_first_not_of(letter, i), format.size()) - i;
            const std::optional<TimeFormatItem> item = count <= 9 ? joda_item(letter, count) : std::nullopt;
            if (!item)
                return std::nullopt;
            items.push_back(*item);
            i += count - 1;
        }
    }
    return is_quoted ? std::nullopt : std::optional(items);
}

} // namespace parts
