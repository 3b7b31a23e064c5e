#include "formats/codec/method.h"
#include "formats/column/types/type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

// Must agree with ClickHouse's CompressionCodecFPC.

namespace parts {
namespace {

constexpr int max_fpc_level = 28;
/// In an item's nibble: the residual is against the prediction from differences.
constexpr unsigned fpc_by_difference = 8;

/// 2^level slots, which start as zero. At high levels that is gigabytes, of which a block uses one slot an item.
template <class T>
class FpcTable {
public:
    FpcTable(int level, size_t items)
        : mask_((size_t{1} << level) - 1), all_(mask_ / most_slots_per_item <= items ? mask_ + 1 : 0) {
        move_to(0);
    }

    [[nodiscard]] T current() const { return *slot_; }
    [[nodiscard]] size_t position() const { return position_; }

    void store_and_move(T item, size_t hash) {
        *slot_ = item;
        move_to(hash & mask_);
    }

private:
    static constexpr size_t most_slots_per_item = 64;

    void move_to(size_t position) {
        position_ = position;
        slot_ = all_.empty() ? &used_[position] : &all_[position];
    }

    size_t mask_;
    std::vector<T> all_;
    std::unordered_map<size_t, T> used_;
    size_t position_ = 0;
    T* slot_ = nullptr;
};

/// Predicts the next item in two ways: from what followed the same items, and from what followed the same differences.
template <class T>
class FpcPredictor {
public:
    FpcPredictor(int level, size_t items) : values_(level, items), differences_(level, items) {}

    [[nodiscard]] T by_value() const { return values_.current(); }
    [[nodiscard]] T by_difference() const { return differences_.current() + last_; }

    void learn(T item) {
        constexpr bool wide = sizeof(T) == 8;
        const T difference = item - last_;
        last_ = item;
        values_.store_and_move(item, values_.position() << (wide ? 6 : 1) ^ item >> (wide ? 48 : 22));
        differences_.store_and_move(difference,
                                    differences_.position() << (wide ? 2 : 4) ^ difference >> (wide ? 40 : 23));
    }

private:
    FpcTable<T> values_, differences_;
    T last_ = 0;
};

/// Three bits cannot count 0 to 8 zero bytes, so 64-bit items have no code for 4.
template <class T>
size_t zero_bytes_of_code(unsigned code) {
    return sizeof(T) == 8 && code > 3 ? code + 1 : code;
}

/// Appends one item's residual, and returns its nibble.
template <class T>
unsigned write_residual(T item, FpcPredictor<T>& predictor, Bytes& out) {
    const T from_value = item ^ predictor.by_value();
    const T from_difference = item ^ predictor.by_difference();
    predictor.learn(item);
    const bool by_difference = std::countl_zero(from_difference) > std::countl_zero(from_value);
    const T residual = by_difference ? from_difference : from_value;
    const unsigned zero_bytes = std::countl_zero(residual) / 8;
    const unsigned code = sizeof(T) == 8 && zero_bytes > 3 ? zero_bytes - 1 : zero_bytes;
    put(out, residual);
    out.resize(out.size() - zero_bytes_of_code<T>(code));
    return code | (by_difference ? fpc_by_difference : 0);
}

template <class T>
void encode_fpc_pairs(int level, std::string_view plain, Bytes& out) {
    FpcPredictor<T> predictor(level, plain.size() / sizeof(T));
    for (size_t at = 0; at < plain.size(); at += 2 * sizeof(T)) {
        std::array<T, 2> pair{};
        std::memcpy(pair.data(), &plain[at], std::min(sizeof(pair), plain.size() - at));
        const size_t nibbles = out.size();
        out.push_back(0);
        const unsigned first = write_residual(pair[0], predictor, out);
        const unsigned second = write_residual(pair[1], predictor, out);
        out[nibbles] = static_cast<char>(first << 4 | second);
    }
}

template <class T>
void decode_fpc_pairs(int level, std::string_view pairs, std::span<char> plain) {
    FpcPredictor<T> predictor(level, plain.size() / sizeof(T));
    size_t from = 0;
    // The last pair may reach into the padding of both buffers.
    for (size_t at = 0; at < plain.size();) {
        const unsigned nibbles = load<uint8_t>(pairs.data() + from++);
        for (const unsigned nibble : {nibbles >> 4, nibbles & 15}) {
            const size_t zero_bytes = zero_bytes_of_code<T>(nibble & 7);
            if (zero_bytes > sizeof(T))
                throw bad_payload("FPC");
            T item = zero_bytes == sizeof(T) ? 0 : load<T>(pairs.data() + from) & ~T{0} >> zero_bytes * 8;
            from += sizeof(T) - zero_bytes;
            item ^= (nibble & fpc_by_difference) != 0 ? predictor.by_difference() : predictor.by_value();
            predictor.learn(item);
            store(plain.data() + at, item);
            at += sizeof(T);
        }
        if (from > pairs.size())
            throw bad_payload("FPC");
    }
}

Compressor::Step bind_fpc(const CodecStep& declared, const Type* items) {
    const size_t width = codec_argument(declared, 1, 4, 8).value_or(items->width);
    if (width != 4 && width != 8)
        throw unsuitable_codec(declared, *items);
    return {.width = static_cast<uint8_t>(width), .level = codec_argument(declared, 0, 1, max_fpc_level).value_or(12)};
}

void encode_fpc(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    put(out, step.width);
    put(out, static_cast<uint8_t>(step.level));
    (step.width == 4 ? encode_fpc_pairs<uint32_t> : encode_fpc_pairs<uint64_t>)(step.level, plain, out);
}

void decode_fpc(std::string_view payload, std::span<char> plain) {
    if (payload.size() < 2 || (payload[0] != 4 && payload[0] != 8) || payload[1] < 1 || payload[1] > max_fpc_level)
        throw bad_payload("FPC");
    (payload[0] == 4 ? decode_fpc_pairs<uint32_t> : decode_fpc_pairs<uint64_t>)(payload[1], payload.substr(2), plain);
}

} // namespace

const CodecMethod fpc_codec{
    .name = "FPC", .byte = 0x98, .max_expansion = 16, .bind = bind_fpc, .encode = encode_fpc, .decode = decode_fpc};

} // namespace parts
