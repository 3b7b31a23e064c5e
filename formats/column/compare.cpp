#include "formats/column/column.h"

#include <algorithm>
#include <bit>
#include <cmath>

// Must agree with ClickHouse's IColumn::compareAt.

namespace parts {
namespace {

template <class T>
int three_way(T a, T b) {
    return static_cast<int>(a > b) - static_cast<int>(a < b);
}

template <class T>
int compare_stored(const char* a, const char* b) {
    return three_way(load<T>(a), load<T>(b));
}

template <class T>
int compare_floats(T a, T b) {
    return std::isnan(a) || std::isnan(b) ? three_way(std::isnan(a), std::isnan(b)) : three_way(a, b);
}

int compare_integers(const char* a, const char* b, size_t width, bool is_signed) {
    switch (width) {
    case 1: return is_signed ? compare_stored<int8_t>(a, b) : compare_stored<uint8_t>(a, b);
    case 2: return is_signed ? compare_stored<int16_t>(a, b) : compare_stored<uint16_t>(a, b);
    case 4: return is_signed ? compare_stored<int32_t>(a, b) : compare_stored<uint32_t>(a, b);
    case 8: return is_signed ? compare_stored<int64_t>(a, b) : compare_stored<uint64_t>(a, b);
    default:
        const size_t half = width / 2;
        const int upper = compare_integers(a + half, b + half, half, is_signed);
        return upper != 0 ? upper : compare_integers(a, b, half, false);
    }
}

int compare_fixed(const Type& type, const char* a, const char* b) {
    const auto widened = [](const char* at) { return std::bit_cast<float>(uint32_t{load<uint16_t>(at)} << 16); };
    switch (type.id) {
    case TypeId::Nothing:
    case TypeId::Tuple: return 0;
    case TypeId::BFloat16: return compare_floats(widened(a), widened(b));
    case TypeId::Float32: return compare_floats(load<float>(a), load<float>(b));
    case TypeId::Float64: return compare_floats(load<double>(a), load<double>(b));
    case TypeId::FixedString:
    case TypeId::IPv6: return three_way(std::memcmp(a, b, type.width), 0);
    default: return compare_integers(a, b, type.width, type.stored_signed());
    }
}

int compare_arrays(const Column& a, size_t row_a, const Column& b, size_t row_b) {
    const uint64_t length_a = a.offsets[row_a + 1] - a.offsets[row_a];
    const uint64_t length_b = b.offsets[row_b + 1] - b.offsets[row_b];
    for (uint64_t i = 0; i < std::min(length_a, length_b); ++i)
        if (const int order = compare_rows(a.children[0], a.offsets[row_a] + i, b.children[0], b.offsets[row_b] + i))
            return order;
    return three_way(length_a, length_b);
}

} // namespace

int compare_rows(const Column& a, size_t row_a, const Column& b, size_t row_b) {
    const Type& type = *a.type;
    switch (type.layout) {
    case Layout::fixed:
        return compare_fixed(type, a.data.data() + row_a * type.width, b.data.data() + row_b * type.width);
    case Layout::bytes: return three_way(a.bytes_at(row_a).compare(b.bytes_at(row_b)), 0);
    case Layout::array: return compare_arrays(a, row_a, b, row_b);
    case Layout::dictionary:
        return compare_rows(a.children[0], a.values<uint32_t>()[row_a], b.children[0], b.values<uint32_t>()[row_b]);
    case Layout::nullable:
        if (a.data[row_a] != 0 || b.data[row_b] != 0)
            return three_way(a.data[row_a] != 0, b.data[row_b] != 0);
        [[fallthrough]];
    case Layout::tuple:
        for (size_t i = 0; i < a.children.size(); ++i)
            if (const int order = compare_rows(a.children[i], row_a, b.children[i], row_b))
                return order;
    }
    return 0;
}

} // namespace parts
