#pragma once

#include "formats/column/column.h"

namespace parts {

/// The least and the greatest of some values, as ClickHouse records them in min-max files and indexes: NaN counts
/// only where it is alone, NULL is the greatest, and a Tuple has the extremes of each element.
class Extremes {
public:
    explicit Extremes(const TypePtr& type) : bounds_(without_low_cardinality(type)) {}

    void add(const Column& column, size_t begin, size_t end);
    /// Two rows without LowCardinality, or none if nothing was added.
    [[nodiscard]] const Column& bounds() const { return bounds_; }
    void clear() { bounds_.clear(); }

private:
    Column bounds_;
};

} // namespace parts
