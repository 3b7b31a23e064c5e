#include "lib/check/key_values.h"

#include "lib/expr/value_text.h"
#include "lib/wording/wording.h"

namespace parts {

KeyValues KeyValues::of(const KeyDefinition& key, const Block& block) {
    KeyValues values;
    for (const ExprPtr& element : key.expressions)
        values.columns.push_back(evaluate(*element, block));
    return values;
}

Key KeyValues::key(const std::vector<bool>& descending) const {
    Key result;
    for (const ColumnPtr& column : columns)
        result.push_back({column.get(), result.size() < descending.size() && descending[result.size()]});
    return result;
}

std::string KeyValues::text(size_t row, const ExprContext& context) const {
    std::vector<std::string> values;
    values.reserve(columns.size());
    for (const ColumnPtr& column : columns)
        values.push_back(value_text(*column, row, context));
    return values.size() == 1 ? values.front() : '(' + join(values) + ')';
}

std::string value_text(const Column& column, size_t row, const ExprContext& context) {
    return format_value(column, row, TextStyle::quoted, context);
}

} // namespace parts
