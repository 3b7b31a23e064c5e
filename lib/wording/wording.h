#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace parts {

/// "512 B", "1.50 MiB".
std::string format_bytes(uint64_t bytes);
/// "1,234,567".
std::string format_count(uint64_t count);
/// "60%". "<1%" and ">99%" keep a few from reading as none or all.
std::string format_percent(uint64_t some, uint64_t all);
/// "1 part", "2,000 parts". `plural` defaults to the noun and an s.
std::string counted(uint64_t count, std::string_view noun, std::string_view plural = {});
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");
/// The first few items, and how many others there are: "a, b, c and 7 more".
std::string join_first(const std::vector<std::string>& items, size_t shown = 5);
/// One word for a POSIX shell, quoted only if it has to be.
std::string shell_quote(std::string_view word);

} // namespace parts
