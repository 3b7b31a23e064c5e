#include "lib/index/z_order.h"

#include <algorithm>

namespace parts {
namespace {

KeyValue even_bits(uint64_t code) {
    uint64_t value = 0;
    for (unsigned bit = 0; bit < 32; ++bit)
        value |= ((code >> (2 * bit)) & 1U) << bit;
    return KeyValue::of_integer(value);
}

} // namespace

bool is_z_order(const Expr& key) {
    return key.is_call("mortonEncode") && key.arguments.size() == 2 &&
           std::ranges::all_of(key.arguments, [](const ExprPtr& argument) {
               return argument->kind == ExprKind::column && argument->type->is_unsigned_integer();
           });
}

bool any_rectangle(uint64_t first, uint64_t last,
                   const std::function<bool(const KeyRange& x, const KeyRange& y)>& test) {
    while (first <= last) {
        // The codes that share all but their low bits form a rectangle.
        uint64_t low_bits = ~first & (first - 1);
        while ((first | low_bits) > last)
            low_bits >>= 1U;
        const uint64_t end = first | low_bits;
        if (test({even_bits(first), even_bits(end), true, true},
                 {even_bits(first >> 1U), even_bits(end >> 1U), true, true}))
            return true;
        if (end == last)
            break;
        first = end + 1;
    }
    return false;
}

} // namespace parts
