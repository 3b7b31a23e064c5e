#pragma once

#include <string>
#include <string_view>

namespace parts {

/// Between two `quote` characters, with ClickHouse's backslash escapes: a SQL string literal or a backquoted name.
std::string quote(std::string_view text, char quote = '\'');
/// Backquoted only where ClickHouse would backquote it.
std::string quote_name_if_needed(std::string_view name);

/// Reads the quoted text that starts at `text[position]`, and moves `position` past its closing quote.
/// Throws a usage Error if that is missing.
std::string unquote(std::string_view text, size_t& position);

/// A name as it appears in a file name: every byte outside A-Z, a-z, 0-9 and _ becomes %XX.
std::string escape_for_file_name(std::string_view name);
std::string unescape_file_name(std::string_view name);

bool equal_ignoring_case(std::string_view a, std::string_view b);

} // namespace parts
