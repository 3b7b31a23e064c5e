#pragma once

#include <map>
#include <string>
#include <string_view>

// What is done to a query's text before it is parsed.
namespace parts {

/// By name, in lower case.
using QueryParameters = std::map<std::string, std::string, std::less<>>;

/// `text` with each `{name:Type}` replaced by its value, which is written as clickhouse-client takes it. Throws a usage
/// Error for a parameter without one.
std::string with_parameters(std::string_view text, const QueryParameters& values);

/// Equal for queries that differ only in comments, spacing, literals and the lengths of lists of literals. The size of
/// an INTERVAL and the key of a subscript count, since a projection or an index must spell them too.
std::string query_shape(std::string_view text);

} // namespace parts
