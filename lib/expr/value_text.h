#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

#include <functional>

namespace parts {

enum class TextStyle : uint8_t {
    plain,   ///< As toString: it's
    escaped, ///< As TabSeparated: it\'s
    quoted,  ///< As a SQL literal: 'it\'s'
    csv,
    json,
};

/// Appends the text of one row of a column. Threads may share it.
using TextWriter = std::function<void(const Column& column, size_t row, Bytes& out)>;

/// A writer for columns of `type`, byte for byte as ClickHouse prints them.
TextWriter text_writer(const TypePtr& type, TextStyle style, const ExprContext& context);

/// One value, for messages and reports.
std::string format_value(const Column& column, size_t row, TextStyle style = TextStyle::plain,
                         const ExprContext& context = {});

/// A column of one row, from text in the plain style. Throws a usage Error if it is not a value of the type.
Column parse_value(std::string_view text, const TypePtr& type, const ExprContext& context = {});

} // namespace parts
