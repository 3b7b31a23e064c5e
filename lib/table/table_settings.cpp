#include "lib/table/table_settings.h"

#include "formats/column/quoting.h"
#include "formats/io/error.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <fmt/core.h>

namespace parts {
namespace {

Error wrong_setting(std::string_view name, std::string_view value, std::string_view kind) {
    return Error::usage(fmt::format("the setting {} takes {}, not '{}'", name, kind, value));
}

std::optional<double> size_unit(std::string_view unit) {
    if (unit.starts_with(' '))
        unit.remove_prefix(1);
    if (unit.ends_with('B') || unit.ends_with('b'))
        unit.remove_suffix(1);
    if (unit.empty())
        return 1;
    const size_t power = std::string_view("KMGT").find(static_cast<char>(std::toupper(static_cast<uint8_t>(unit[0]))));
    if (power == std::string::npos || (unit.size() > 1 && !equal_ignoring_case(unit.substr(1), "i")))
        return std::nullopt;
    return std::pow(unit.size() > 1 ? 1024.0 : 1000.0, static_cast<double>(power + 1));
}

} // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
    const char* end = text.data() + text.size();
    uint64_t whole = 0;
    if (const auto parsed = std::from_chars(text.data(), end, whole); parsed.ec == std::errc() && parsed.ptr == end)
        return whole;
    double number = 0;
    const auto parsed = std::from_chars(text.data(), end, number);
    const std::optional<double> unit = size_unit({parsed.ptr, end});
    if (parsed.ec != std::errc() || !unit || !(number >= 0 && number * *unit < 0x1p64))
        return std::nullopt;
    return static_cast<uint64_t>(number * *unit);
}

void TableSettings::apply(const std::vector<Setting>& settings) {
    for (const Setting& setting : settings)
        values_[setting.name] = setting.value;
}

uint64_t TableSettings::number(std::string_view name, uint64_t fallback) const {
    if (!has(name))
        return fallback;
    const std::optional<uint64_t> value = parse_size(text(name));
    if (!value)
        throw wrong_setting(name, text(name), "a whole number");
    return *value;
}

bool TableSettings::flag(std::string_view name, bool fallback) const {
    const std::string value = text(name, fallback ? "1" : "0");
    if (value == "1" || equal_ignoring_case(value, "true"))
        return true;
    if (value == "0" || equal_ignoring_case(value, "false"))
        return false;
    throw wrong_setting(name, value, "0 or 1");
}

double TableSettings::ratio(std::string_view name, double fallback) const {
    if (!has(name))
        return fallback;
    const std::string value = text(name);
    double number = 0;
    const auto [end, failure] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (failure != std::errc() || end != value.data() + value.size())
        throw wrong_setting(name, value, "a number");
    return number;
}

std::string TableSettings::text(std::string_view name, std::string_view fallback) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::string(fallback) : found->second;
}

} // namespace parts
