#pragma once

#include "formats/column/column.h"

namespace parts {

/// How much room a row took in each buffer of a column's last batch, so that the next batch need not grow.
class RowRoom {
public:
    void measure(Column& batch, size_t rows);
    void reserve(Column& batch, size_t rows) const;
    /// Of an average row; 0 before the first batch.
    [[nodiscard]] double bytes() const { return bytes_; }

private:
    std::vector<double> items_;
    double bytes_ = 0;
};

} // namespace parts
