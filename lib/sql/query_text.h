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
/// The same for the parameters of type Identifier that have a value. A view's own parameters stay.
std::string with_identifiers(std::string_view text, const QueryParameters& values);

/// By name, in its own letter case.
using Variables = std::map<std::string, std::string, std::less<>>;
/// `text` with each `${NAME}` replaced by its value, wherever it stands. Without a value, `${NAME:-default}` gives its
/// default, and any other stays.
std::string with_variables(std::string_view text, const Variables& values);
/// Throws a usage Error for a `${NAME}` outside quotes and comments.
void require_no_variable(std::string_view text);

/// Without the marks and the blanks around it.
std::string comment_text(std::string_view comment);

/// Equal for queries that differ only in comments, spacing, literals and the lengths of lists of literals. The size of
/// an INTERVAL and the key of a subscript count, since a projection or an index must spell them too.
std::string query_shape(std::string_view text);
/// Equal for queries that differ only in comments and spacing.
std::string query_tokens(std::string_view text);

} // namespace parts
