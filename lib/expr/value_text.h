#pragma once

#include "formats/column/column.h"
#include "lib/expr/context.h"

namespace parts {

enum class TextStyle : uint8_t {
    plain,   ///< As toString: it's
    escaped, ///< As TabSeparated: it\'s
    quoted,  ///< As a SQL literal: 'it\'s'
    csv,
    json,
};

/// A String column with the text of each row, byte for byte as ClickHouse prints it.
Column column_texts(const Column& column, TextStyle style, const ExprContext& context);
/// NULL in a style.
std::string_view null_text(TextStyle style);

/// One value, for messages and reports.
std::string format_value(const Column& column, size_t row, TextStyle style = TextStyle::plain,
                         const ExprContext& context = {});

/// A column of one row, from text in the plain style. Throws a usage Error if it is not a value of the type.
Column parse_value(std::string_view text, const TypePtr& type, const ExprContext& context = {});

} // namespace parts
