#include "lib/expr/functions/families.h"
#include "lib/expr/scalar_text.h"
#include "lib/expr/text_parser.h"

#include <algorithm>

// Hex and Base64, and the forms of IP addresses and UUIDs.

namespace parts {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Integers go from their highest byte that is not zero; all else goes in stored order.
BoundFunction bind_hex(const Call& call) {
    const bool integer = call[0].is_integer() || call[0].id == TypeId::Date || call[0].id == TypeId::DateTime ||
                         call[0].id == TypeId::IPv4;
    const size_t swap = call[0].id == TypeId::UUID ? 7 : 0;
    call.require(integer || swap != 0 || call[0].is_string() || call[0].is_number() || call[0].id == TypeId::IPv6);
    return injective(string_function([integer, swap](const Operands& in, size_t i, Bytes& out) {
        const std::string_view bytes = in[0].text(i);
        const size_t count = integer ? std::max<size_t>(bytes.find_last_not_of('\0') + 1, 1) : bytes.size();
        for (size_t at = 0; at < count; ++at)
            put_hex_byte(out, static_cast<uint8_t>(bytes[integer ? count - 1 - at : at ^ swap]), true);
    }));
}

BoundFunction bind_unhex(const Call& call) {
    call.require_strings(1);
    return string_function([](const Operands& in, size_t i, Bytes& out) {
        const std::string_view digits = in[0].text(i);
        if (std::ranges::any_of(digits, [](char digit) { return hex_digit_value(digit) < 0; }))
            throw Error::refused("the function unhex is supported only for hexadecimal digits");
        for (size_t end = 2 - digits.size() % 2; end <= digits.size(); end += 2)
            out.push_back(static_cast<char>((end > 1 ? hex_digit_value(digits[end - 2]) * 16 : 0) +
                                            hex_digit_value(digits[end - 1])));
    });
}

BoundFunction bind_base64_encode(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return string_function([](const Operands& in, size_t i, Bytes& out) {
        const std::string_view bytes = in[0].text(i);
        for (size_t at = 0; at < bytes.size(); at += 3) {
            uint32_t group = 0;
            const size_t count = bytes.copy(reinterpret_cast<char*>(&group), 3, at);
            for (size_t digit = 0; digit < 4; ++digit)
                out.push_back(digit <= count ? base64_digits[__builtin_bswap32(group) >> (26 - 6 * digit) & 63] : '=');
        }
    });
}

BoundFunction bind_base64_decode(const Call& call) {
    call.require(call[0].id == TypeId::String);
    return string_function([](const Operands& in, size_t i, Bytes& out) {
        const std::string_view padded = in[0].text(i);
        const std::string_view digits = padded.substr(0, padded.find_last_not_of('=') + 1);
        if (padded.size() % 4 != 0 || padded.size() - digits.size() > 2 ||
            digits.find_first_not_of(base64_digits) != std::string_view::npos)
            throw Error::refused("the function base64Decode is supported only for well-formed Base64");
        uint64_t bits = 0;
        for (size_t at = 0; at < digits.size(); ++at) {
            bits = bits << 6 | base64_digits.find(digits[at]);
            if (at % 4 != 0)
                out.push_back(static_cast<char>(bits >> (6 - 2 * (at % 4))));
        }
    });
}

/// Parses an address, and gives its 16 bytes as a FixedString.
Binder of_ipv6(std::string_view lenient) {
    return [sql = "toIPv6" + std::string(lenient) + "(_1)"](const Call& call) {
        call.require(call[0].id == TypeId::String);
        BoundFunction function = bind_formula(sql, call);
        const bool nullable = function.type->id == TypeId::Nullable;
        function.type = nullable ? nullable_type(fixed_string_type(16)) : fixed_string_type(16);
        return function;
    };
}

} // namespace

Functions encoding_functions() {
    return {
        {"hex", 1, 1, bind_hex, any_case},
        {"unhex", 1, 1, injective(bind_unhex), any_case},
        {"base64Encode", 1, 1, bind_base64_encode, 0, {"to_base64"}},
        {"base64Decode", 1, 1, bind_base64_decode, 0, {"from_base64"}},
        {"IPv4NumToString", 1, 1, injective(formula("toString(toIPv4(_1))")), 0, {"inet_ntoa"}},
        {"IPv4StringToNum", 1, 1, formula("toUInt32(toIPv4(_1))"), 0, {"inet_aton"}},
        {"IPv4StringToNumOrDefault", 1, 1, formula("toUInt32(toIPv4OrZero(_1))")},
        {"IPv4StringToNumOrNull", 1, 1, formula("toUInt32(toIPv4OrNull(_1))")},
        {"IPv4CIDRToRange", 2, 2,
         formula("(toIPv4(toUInt32(bitAnd(toUInt32(_1), bitShiftLeft(toUInt64(4294967295), 32 - least(_2, 32))))), "
                 "toIPv4(toUInt32(bitOr(toUInt32(_1), bitShiftRight(toUInt64(4294967295), least(_2, 32))))))")},
        {"IPv4NumToStringClassC", 1, 1, formula("replaceRegexpOne(IPv4NumToString(_1), '[0-9]+$', 'xxx')")},
        {"IPv4ToIPv6", 1, 1, injective(formula("toIPv6(toIPv4(_1))"))},
        {"IPv6NumToString", 1, 1, injective(formula("toString(CAST(_1, 'IPv6'))")), 0, {"inet6_ntoa"}},
        {"IPv6StringToNum", 1, 1, of_ipv6(""), 0, {"inet6_aton"}},
        {"IPv6StringToNumOrDefault", 1, 1, of_ipv6("OrZero")},
        {"IPv6StringToNumOrNull", 1, 1, of_ipv6("OrNull")},
        {"toIPv4OrDefault", 1, 1, formula("toIPv4OrZero(_1)")},
        {"toUUIDOrDefault", 1, 1, formula("toUUIDOrZero(_1)")},
        {"toIPv6OrDefault", 1, 1, formula("toIPv6OrZero(_1)")},
        {"isIPv4String", 1, 1, formula("isNotNull(toIPv4OrNull(_1))")},
        {"isIPv6String", 1, 1, formula("isNotNull(toIPv6OrNull(_1)) AND position(_1, ':') > 0")},
        {"UUIDStringToNum", 1, 1, injective(formula("toFixedString(unhex(hex(toUUID(_1))), 16)"))},
        {"UUIDToNum", 1, 1, injective(formula("toFixedString(unhex(hex(_1)), 16)"))},
        {"UUIDNumToString", 1, 1, injective(formula("toString(toUUID(hex(_1)))"))},
    };
}

} // namespace parts
