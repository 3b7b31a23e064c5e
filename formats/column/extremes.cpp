#include "formats/column/extremes.h"

#include "formats/base/vectorized.h"

#include <algorithm>
#include <cmath>

// Must agree with ClickHouse's IColumn::getExtremes.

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

/// NaN compares false, and so is passed over unless it comes first.
template <class T>
void append_number_extremes(const Column& column, size_t begin, size_t end, Column& out) {
    // Compilers do not vectorize a least float by themselves.
    using Lanes [[gnu::vector_size(32)]] = T;
    constexpr size_t lanes = sizeof(Lanes) / sizeof(T);
    const T* const values = column.values<T>().data();
    T least = values[begin];
    T greatest = least;
    // Each comparison waits for the last one of its chain, so there are two chains for each bound.
    Lanes lows = least - Lanes{};
    Lanes highs = lows;
    Lanes other_lows = lows;
    Lanes other_highs = lows;
    const auto widen = [](Lanes& low, Lanes& high, const T* from) {
        Lanes next;
        std::memcpy(&next, from, sizeof next);
        low = next < low ? next : low;
        high = next > high ? next : high;
    };
    for (; begin + 2 * lanes <= end; begin += 2 * lanes) {
        widen(lows, highs, values + begin);
        widen(other_lows, other_highs, values + begin + lanes);
    }
    lows = other_lows < lows ? other_lows : lows;
    highs = other_highs > highs ? other_highs : highs;
    const auto note = [&](T low, T high) {
        least = low < least ? low : least;
        greatest = high > greatest ? high : greatest;
    };
    for (size_t lane = 0; lane < lanes; ++lane)
        note(lows[lane], highs[lane]);
    for (; begin < end; ++begin)
        note(values[begin], values[begin]);
    put(out.data, least);
    put(out.data, greatest);
}

template <class Signed>
void append_integer_extremes(const Column& column, size_t begin, size_t end, Column& out) {
    if (column.type->stored_signed())
        append_number_extremes<Signed>(column, begin, end, out);
    else
        append_number_extremes<std::make_unsigned_t<Signed>>(column, begin, end, out);
}

/// False if the processor has no such numbers.
PARTS_VECTORIZED bool try_number_extremes(const Column& column, size_t begin, size_t end, Column& out) {
    const Type& type = *column.type;
    if (type.layout != Layout::fixed || type.is_string() || type.id == TypeId::BFloat16 || type.width > 8)
        return false;
    if (type.id == TypeId::Float32)
        append_number_extremes<float>(column, begin, end, out);
    else if (type.id == TypeId::Float64)
        append_number_extremes<double>(column, begin, end, out);
    else if (type.width == 1)
        append_integer_extremes<int8_t>(column, begin, end, out);
    else if (type.width == 2)
        append_integer_extremes<int16_t>(column, begin, end, out);
    else if (type.width == 4)
        append_integer_extremes<int32_t>(column, begin, end, out);
    else
        append_integer_extremes<int64_t>(column, begin, end, out);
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
    while (begin + 1 < end && holds_nan(column, begin))
        ++begin;
    if (try_number_extremes(column, begin, end, out))
        return;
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
