#include "lib/wording/wording.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <fmt/core.h>

namespace parts {

std::string format_bytes(uint64_t bytes) {
    if (bytes < 1024)
        return fmt::format("{} B", bytes);
    constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double scaled = static_cast<double>(bytes) / 1024;
    size_t unit = 0;
    for (; scaled >= 1024; ++unit)
        scaled /= 1024;
    return fmt::format("{:.2f} {}", scaled, units[unit]);
}

std::string format_count(uint64_t count) {
    std::string digits = std::to_string(count);
    for (size_t end = digits.size(); end > 3; end -= 3)
        digits.insert(end - 3, 1, ',');
    return digits;
}

std::string format_percent(uint64_t some, uint64_t all) {
    const double percent = all == 0 ? 0 : 100 * static_cast<double>(some) / static_cast<double>(all);
    if (some != 0 && percent < 1)
        return "<1%";
    return some < all && percent > 99 ? ">99%" : fmt::format("{:.0f}%", percent);
}

std::string counted(uint64_t count, std::string_view noun, std::string_view plural) {
    if (count != 1 && !plural.empty())
        return fmt::format("{} {}", format_count(count), plural);
    return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
    std::string text;
    for (const std::string& item : items) {
        if (&item != items.data())
            text += separator;
        text += item;
    }
    return text;
}

std::string join_first(const std::vector<std::string>& items, size_t shown) {
    if (items.size() <= shown)
        return join(items);
    return join({items.data(), items.data() + shown}) + " and " + format_count(items.size() - shown) + " more";
}

std::string shell_quote(std::string_view word) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("_-+./:,@%").find(static_cast<char>(c)) != std::string::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word) {
        if (c == '\'')
            quoted += "'\\''";
        else
            quoted += c;
    }
    return quoted + "'";
}

} // namespace parts
