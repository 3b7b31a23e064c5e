#pragma once

#include <string>
#include <string_view>

namespace parts {

/// A script replaces only one of its own kind, which starts with `title`. Throws a usage Error for any other file.
void require_script_file(std::string_view option, const std::string& path, std::string_view title);
/// It is executable if it names its interpreter.
void write_script_file(const std::string& path, std::string_view script);

} // namespace parts
