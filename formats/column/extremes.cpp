#include "formats/column/extremes.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

bool holds_nan(const Column& column, size_t row) {
    switch (column.type->id) {
    case TypeId::BFloat16: return (column.values<uint16_t>()[row] & 0x7fff) > 0x7f80;
    case TypeId::Float32: return std::isnan(column.values<float>()[row]);
    case TypeId::Float64: return std::isnan(column.values<double>()[row]);
    default: return false;
    }
}

template <class T>
void append_integer_extremes(const Column& column, size_t begin, size_t end, Column& out) {
    const std::span<const T> values = column.values<T>();
    T least = values[begin], greatest = least;
    for (size_t row = begin; row < end; ++row) {
        least = std::min(least, values[row]);
        greatest = std::max(greatest, values[row]);
    }
    put(out.data, least);
    put(out.data, greatest);
}

template <class Signed>
bool try_integer_extremes(const Column& column, size_t begin, size_t end, Column& out) {
    const Type& type = *column.type;
    if (type.layout != Layout::fixed || type.width != sizeof(Signed) || type.is_float() || type.is_string())
        return false;
    if (type.stored_signed())
        append_integer_extremes<Signed>(column, begin, end, out);
    else
        append_integer_extremes<std::make_unsigned_t<Signed>>(column, begin, end, out);
    return true;
}

void append_extremes(const Column& column, size_t begin, size_t end, bool null_last, Column& out);

void append_nullable_extremes(const Column& column, size_t begin, size_t end, bool null_last, Column& out) {
    Buffer<uint32_t> present;
    for (size_t row = begin; row < end; ++row) {
        if (column.data[row] == 0)
            present.push_back(static_cast<uint32_t>(row));
    }
    if (present.empty()) {
        out.append_defaults(2);
        return;
    }
    append_extremes(take(column.children[0], present), 0, present.size(), false, out.children[0]);
    out.data.push_back(0);
    out.data.push_back(null_last && present.size() != end - begin ? 1 : 0);
}

void append_extremes(const Column& column, size_t begin, size_t end, bool null_last, Column& out) {
    if (column.type->layout == Layout::nullable)
        return append_nullable_extremes(column, begin, end, null_last, out);
    if (column.type->layout == Layout::tuple) {
        for (size_t i = 0; i < column.children.size(); ++i)
            append_extremes(column.children[i], begin, end, false, out.children[i]);
        return;
    }
    if (try_integer_extremes<int8_t>(column, begin, end, out) ||
        try_integer_extremes<int16_t>(column, begin, end, out) ||
        try_integer_extremes<int32_t>(column, begin, end, out) ||
        try_integer_extremes<int64_t>(column, begin, end, out))
        return;
    while (begin + 1 < end && holds_nan(column, begin))
        ++begin;
    size_t least = begin, greatest = begin;
    for (size_t row = begin + 1; row < end; ++row) {
        if (compare_rows(column, row, column, least) < 0)
            least = row;
        else if (compare_rows(column, row, column, greatest) > 0 && !holds_nan(column, row))
            greatest = row;
    }
    out.append(column, least, least + 1);
    out.append(column, greatest, greatest + 1);
}

} // namespace

void Extremes::add(const Column& column, size_t begin, size_t end) {
    if (begin == end)
        return;
    Column candidates = std::exchange(bounds_, Column(bounds_.type));
    if (contains_type(*column.type, TypeId::LowCardinality))
        append_extremes(without_low_cardinality(slice(column, begin, end)), 0, end - begin, true, candidates);
    else
        append_extremes(column, begin, end, true, candidates);
    append_extremes(candidates, 0, candidates.size(), true, bounds_);
}

} // namespace parts
