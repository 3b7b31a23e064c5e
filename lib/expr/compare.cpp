#include "lib/expr/compare.h"

#include "lib/expr/wide_numbers.h"

#include <algorithm>

namespace parts {
namespace {

template <class T>
int64_t order_of(T a, T b) {
    if (a == b)
        return 0;
    if (a < b)
        return -1;
    return a > b ? 1 : unordered;
}

/// Whether a value is the number that it stores.
bool counts_as_number(const Type& type) {
    return (type.id >= TypeId::UInt8 && type.id <= TypeId::Enum16) || type.id == TypeId::IPv4;
}

Integers compare_integers(const Operand& a, const Operand& b) {
    Integers left = integers(a);
    const Integers right = integers(b);
    const bool a_unsigned = a.type().id == TypeId::UInt64;
    const bool b_unsigned = b.type().id == TypeId::UInt64;
    const auto exact = [](int64_t bits, bool is_unsigned) {
        return is_unsigned ? static_cast<__int128_t>(static_cast<uint64_t>(bits)) : static_cast<__int128_t>(bits);
    };
    for (size_t i = 0; i < a.rows; ++i)
        left[i] = order_of(exact(left[i], a_unsigned), exact(right[i], b_unsigned));
    return left;
}

/// A long double holds every 64-bit integer and every double.
Buffer<long double> long_doubles(const Operand& operand) {
    Buffer<long double> out;
    if (operand.type().id == TypeId::Int64)
        std::ranges::copy(integers(operand), out.extend(operand.rows));
    else if (operand.type().id == TypeId::UInt64)
        for (const int64_t bits : integers(operand))
            out.push_back(static_cast<uint64_t>(bits));
    else
        std::ranges::copy(doubles(operand), out.extend(operand.rows));
    return out;
}

Integers compare_strings(const Operand& a, const Operand& b) {
    // A FixedString's padding does not count.
    const bool padded = a.type().id == TypeId::FixedString || b.type().id == TypeId::FixedString;
    const auto text = [padded](const Operand& operand, size_t i) {
        const std::string_view bytes = operand.text(i);
        return padded ? bytes.substr(0, bytes.find_last_not_of('\0') + 1) : bytes;
    };
    Integers order(a.rows);
    for (size_t i = 0; i < a.rows; ++i)
        order[i] = std::clamp(text(a, i).compare(text(b, i)), -1, 1);
    return order;
}

} // namespace

bool directly_comparable(const Type& a, const Type& b) {
    if (counts_as_number(a) && counts_as_number(b))
        return a.is_number() || b.is_number() || a.id == b.id || (is_date(a) && is_date(b)) ||
               (is_date_time(a) && is_date_time(b));
    return (a.is_string() && b.is_string()) || (a.name == b.name && !is_semi_structured(a));
}

Integers compare_operands(const Operand& a, const Operand& b) {
    if (a.type().is_string())
        return compare_strings(a, b);
    Integers order(a.rows);
    if (a.type().is_float() || b.type().is_float()) {
        const auto left = long_doubles(a);
        const auto right = long_doubles(b);
        std::ranges::transform(left, right, order.begin(), order_of<long double>);
    } else if (counts_as_number(a.type())) {
        const bool native = a.type().width <= 8 && b.type().width <= 8 && a.type().scale == b.type().scale;
        return native ? compare_integers(a, b) : wide_compare(a, b);
    } else {
        for (size_t i = 0; i < a.rows; ++i)
            order[i] = std::clamp(compare_rows(*a.column, a.row(i), *b.column, b.row(i)), -1, 1);
    }
    return order;
}

} // namespace parts
