#pragma once

#include <set>
#include <string>
#include <string_view>

namespace parts {

/// A definition with the strings emptied in the places that may hold an address or a password: the arguments and the
/// settings of an engine that reaches outside the server, and the arguments of a table function or of `disk`.
/// `views` are the names that may be called after FROM and are no table function.
std::string without_secrets(std::string_view definition, const std::set<std::string>& views);

} // namespace parts
