#pragma once

#include "lib/rows/sort/key_order.h"
#include "lib/schema/definition.h"

namespace parts {

/// A key's values for a batch of rows.
struct KeyValues {
    std::vector<ColumnPtr> columns;

    /// Refuses a key that cannot be computed.
    static KeyValues of(const KeyDefinition& key, const Block& block);

    /// For comparing. It does not outlive the columns.
    [[nodiscard]] Key key(const std::vector<bool>& descending = {}) const;
    /// One row, for messages: `('Oslo', 7)`.
    [[nodiscard]] std::string text(size_t row, const ExprContext& context) const;
};

/// One value as a SQL literal.
std::string value_text(const Column& column, size_t row, const ExprContext& context);

} // namespace parts
