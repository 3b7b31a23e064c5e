#pragma once

#include "formats/column/dynamic/semi_structured.h"

#include <unordered_map>

namespace parts {

/// Sorts the values inside Variant, Dynamic and JSON rows into a column for each type, so that each type can be
/// worked on as a batch.
class ValuesByType {
public:
    struct Place {
        uint32_t column = 0;
        uint32_t row = 0;
    };

    /// A NULL goes to a column of Nothing.
    void add(const TypedValue& value);

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    /// Where each value went, in the order of adding.
    [[nodiscard]] const Buffer<Place>& places() const { return places_; }

private:
    uint32_t column_for(const TypePtr& type);

    std::vector<Column> columns_;
    Buffer<Place> places_;
    std::unordered_map<std::string_view, uint32_t> by_name_;
};

} // namespace parts
