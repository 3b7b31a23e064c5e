#include "lib/rows/row_room.h"

#include <algorithm>

namespace parts {
namespace {

/// After a batch of huge rows, their size says nothing about the next.
constexpr size_t max_reserved_items = 3 << 20;

void for_each_buffer(Column& column, auto&& visit) {
    visit(column.data);
    visit(column.offsets);
    for (Column& child : column.children)
        for_each_buffer(child, visit);
}

} // namespace

void RowRoom::measure(Column& batch, size_t rows) {
    const auto count = static_cast<double>(std::max<size_t>(rows, 1));
    items_.clear();
    for_each_buffer(batch, [&](auto& buffer) { items_.push_back(static_cast<double>(buffer.size()) / count); });
    bytes_ = static_cast<double>(memory_size(batch)) / count;
}

void RowRoom::reserve(Column& batch, size_t rows) const {
    for_each_buffer(batch, [&, i = size_t{0}](auto& buffer) mutable {
        const double items = i < items_.size() ? items_[i++] * static_cast<double>(rows) : 0;
        if (items != 0)
            buffer.reserve(std::min(static_cast<size_t>(items * 1.06), max_reserved_items));
    });
}

} // namespace parts
