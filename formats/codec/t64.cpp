#include "formats/codec/method.h"
#include "formats/column/types/type.h"

#include <algorithm>
#include <array>
#include <bit>

// Must agree with ClickHouse's CompressionCodecT64.

namespace parts {
namespace {

struct T64Type {
    uint8_t code;
    TypeId id;
    uint8_t width;
    bool is_signed;
};

constexpr auto t64_types = std::to_array<T64Type>({
    {1, TypeId::UInt8, 1, false},     {2, TypeId::UInt16, 2, false},     {3, TypeId::UInt32, 4, false},
    {4, TypeId::UInt64, 8, false},    {6, TypeId::Int8, 1, true},        {7, TypeId::Int16, 2, true},
    {8, TypeId::Int32, 4, true},      {9, TypeId::Int64, 8, true},       {13, TypeId::Date, 2, false},
    {14, TypeId::DateTime, 4, false}, {15, TypeId::DateTime64, 8, true}, {17, TypeId::Enum8, 1, false},
    {18, TypeId::Enum16, 2, false},   {19, TypeId::Decimal, 4, true},    {20, TypeId::Decimal, 8, true},
    {21, TypeId::IPv4, 4, false},     {22, TypeId::Date32, 4, true},     {23, TypeId::Time, 4, true},
    {24, TypeId::Time64, 8, true},
});

/// Set in the type byte when whole bytes are split into bit planes too.
constexpr uint8_t t64_all_bit_planes = 0x80;
constexpr size_t t64_group = 64;
/// A row of 64 bytes for each byte of an item.
using T64Planes = std::array<std::array<char, t64_group>, 8>;

const T64Type& t64_type_of(uint8_t type_byte) {
    const auto* found = std::ranges::find(t64_types, type_byte & ~t64_all_bit_planes, &T64Type::code);
    if (found == t64_types.end())
        throw bad_payload("T64");
    return *found;
}

/// The low bits in which the items of a block differ.
struct T64Range {
    T64Range(uint64_t min, uint64_t max, bool is_signed)
        : crosses_zero(is_signed && static_cast<int64_t>(min) < 0 && static_cast<int64_t>(max) >= 0),
          bits(crosses_zero ? 1 + std::bit_width(std::max(max, ~min)) : std::bit_width(min ^ max)) {}

    [[nodiscard]] size_t byte_planes() const { return (bits + 7) / 8; }
    [[nodiscard]] size_t first_split_plane(uint8_t type_byte) const {
        return (type_byte & t64_all_bit_planes) != 0 ? 0 : bits / 8;
    }

    bool crosses_zero;
    size_t bits;
};

/// Transposes the 8 x 8 matrix of bits whose rows are the word's bytes.
uint64_t transpose_bits(uint64_t x) {
    const auto exchange = [&x](unsigned distance, uint64_t mask) {
        const uint64_t differing = (x ^ x >> distance) & mask;
        x ^= differing | differing << distance;
    };
    exchange(7, 0x00AA00AA00AA00AAULL);
    exchange(14, 0x0000CCCC0000CCCCULL);
    exchange(28, 0x00000000F0F0F0F0ULL);
    return x;
}

void split_into_bit_planes(std::array<char, t64_group>& plane) {
    const std::array<char, t64_group> bytes = plane;
    for (size_t eight = 0; eight < 8; ++eight) {
        const uint64_t word = transpose_bits(load<uint64_t>(&bytes[eight * 8]));
        for (size_t bit = 0; bit < 8; ++bit)
            plane[bit * 8 + eight] = static_cast<char>(word >> bit * 8);
    }
}

void join_bit_planes(std::array<char, t64_group>& plane) {
    const std::array<char, t64_group> bits = plane;
    for (size_t eight = 0; eight < 8; ++eight) {
        uint64_t word = 0;
        for (size_t bit = 0; bit < 8; ++bit)
            word |= uint64_t{static_cast<uint8_t>(bits[bit * 8 + eight])} << bit * 8;
        store(&plane[eight * 8], transpose_bits(word));
    }
}

/// The least and the greatest item, extended to 64 bits.
template <class T>
std::pair<uint64_t, uint64_t> t64_bounds(std::string_view items) {
    T min = items.empty() ? 0 : load<T>(items.data());
    T max = min;
    for (size_t at = 0; at < items.size(); at += sizeof(T)) {
        min = std::min(min, load<T>(&items[at]));
        max = std::max(max, load<T>(&items[at]));
    }
    return {min, max};
}

Compressor::Step bind_t64(const CodecStep& declared, const Type* items) {
    const auto* found = std::ranges::find_if(
        t64_types, [&](const T64Type& type) { return type.id == items->id && type.width == items->width; });
    if (found == t64_types.end())
        throw unsuitable_codec(declared, *items);
    const bool by_bit = !declared.arguments.empty() && declared.arguments[0] == "'bit'";
    return {.width = found->width, .variant = static_cast<uint8_t>(found->code | (by_bit ? t64_all_bit_planes : 0))};
}

void encode_t64(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const T64Type& type = t64_type_of(step.variant);
    const size_t width = type.width;
    put(out, step.variant);
    put_bytes(out, plain.substr(0, plain.size() % width));
    plain.remove_prefix(plain.size() % width);
    if (plain.empty())
        return;
    std::pair<uint64_t, uint64_t> bounds;
    with_item_type("T64", width, [&]<class T>(T) {
        bounds = type.is_signed ? t64_bounds<std::make_signed_t<T>>(plain) : t64_bounds<T>(plain);
    });
    put(out, bounds.first);
    put(out, bounds.second);
    const T64Range range(bounds.first, bounds.second, type.is_signed);
    for (size_t at = 0; at < plain.size(); at += t64_group * width) {
        const size_t count = std::min(t64_group, (plain.size() - at) / width);
        T64Planes planes{};
        for (size_t byte = 0; byte < range.byte_planes(); ++byte) {
            for (size_t i = 0; i < count; ++i)
                planes[byte][i] = plain[at + i * width + byte];
            if (byte >= range.first_split_plane(step.variant))
                split_into_bit_planes(planes[byte]);
        }
        std::memcpy(out.extend(range.bits * 8), &planes, range.bits * 8);
    }
}

template <class T>
void decode_t64_group(const T64Planes& planes, const T64Range& range, uint64_t min, std::span<char> plain) {
    std::array<T, t64_group> items{};
    for (size_t byte = 0; byte < range.byte_planes(); ++byte)
        for (size_t i = 0; i < t64_group; ++i)
            items[i] |= static_cast<T>(static_cast<uint8_t>(planes[byte][i])) << byte * 8;
    const auto upper_bits = static_cast<T>(range.bits == 64 ? 0 : min >> range.bits << range.bits);
    for (T& item : items)
        item |= !range.crosses_zero || item >> (range.bits - 1) != 0 ? upper_bits : 0;
    std::memcpy(plain.data(), items.data(), std::min(plain.size(), sizeof(items)));
}

void decode_t64(std::string_view payload, std::span<char> plain) {
    const auto type_byte = static_cast<uint8_t>(payload.empty() ? 0 : payload[0]);
    const T64Type& type = t64_type_of(type_byte);
    const size_t loose = plain.size() % type.width;
    if (payload.size() < 1 + loose + (plain.size() == loose ? 0 : 16))
        throw bad_payload("T64");
    payload.copy(plain.data(), loose, 1);
    plain = plain.subspan(loose);
    if (plain.empty())
        return;
    const auto min = load<uint64_t>(&payload[1 + loose]);
    const T64Range range(min, load<uint64_t>(&payload[9 + loose]), type.is_signed);
    payload.remove_prefix(17 + loose);
    const size_t group_bytes = t64_group * type.width;
    const size_t groups = (plain.size() + group_bytes - 1) / group_bytes;
    if (range.bits > size_t{type.width} * 8 || payload.size() != groups * range.bits * 8)
        throw bad_payload("T64");
    for (size_t group = 0; group < groups; ++group) {
        T64Planes planes{};
        std::memcpy(&planes, payload.data() + group * range.bits * 8, range.bits * 8);
        for (size_t byte = range.first_split_plane(type_byte); byte < range.byte_planes(); ++byte)
            join_bit_planes(planes[byte]);
        with_item_type("T64", type.width, [&]<class T>(T) {
            decode_t64_group<T>(planes, range, min, plain.subspan(group * group_bytes));
        });
    }
}

} // namespace

const CodecMethod t64_codec{.name = "T64", .byte = 0x93, .bind = bind_t64, .encode = encode_t64, .decode = decode_t64};

} // namespace parts
