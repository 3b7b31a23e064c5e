#include "formats/base/byte_reader.h"
#include "formats/base/quoting.h"
#include "formats/codec/method.h"
#include "formats/column/types/type.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>

// ALP has two forms. The decimal one stores floats as scaled integers. The split one ("RD") stores their top bits
// through a small dictionary. Both work on groups, and list the items that do not fit as exceptions.
//
// Must agree with ClickHouse's CompressionCodecALP.

namespace parts {
namespace {

constexpr size_t alp_group = 1024;
constexpr uint8_t alp_decimal_form = 0x01;
constexpr uint8_t alp_split_form = 0x11;
/// Not stored: whichever form is smaller.
constexpr uint8_t alp_either_form = 0;
constexpr uint8_t alp_raw_exponent = 0xFF;
constexpr uint16_t alp_raw_exceptions = 0xFFFF;

template <class Word>
using AlpGroup = std::array<Word, alp_group>;
template <class F>
using AlpBits = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;

/// Visits the pieces of each item's `bits` bits: items are dealt to lanes, and the lanes' words are interleaved.
template <class Word, class Visit>
void for_each_packed_piece(unsigned bits, Visit&& visit) {
    constexpr unsigned word_bits = sizeof(Word) * 8;
    constexpr size_t lanes = alp_group / word_bits;
    for (size_t item = 0; item < alp_group && bits != 0; ++item) {
        const size_t first_bit = item / lanes * bits;
        const size_t word = first_bit / word_bits * lanes + item % lanes;
        const unsigned shift = first_bit % word_bits;
        visit(item, word, shift, 0U);
        if (shift + bits > word_bits)
            visit(item, word + lanes, 0U, word_bits - shift);
    }
}

template <class Word>
void write_packed(const AlpGroup<Word>& items, unsigned bits, Bytes& out) {
    AlpGroup<Word> words{};
    for_each_packed_piece<Word>(bits, [&](size_t item, size_t word, unsigned word_shift, unsigned item_shift) {
        words[word] |= items[item] >> item_shift << word_shift;
    });
    std::memcpy(out.extend(bits * alp_group / 8), words.data(), bits * alp_group / 8);
}

template <class Word>
AlpGroup<Word> read_packed(ByteReader& in, unsigned bits) {
    if (bits > sizeof(Word) * 8)
        throw bad_payload("ALP");
    AlpGroup<Word> words;
    in.read_exact(reinterpret_cast<char*>(words.data()), bits * alp_group / 8);
    AlpGroup<Word> items{};
    for_each_packed_piece<Word>(bits, [&](size_t item, size_t word, unsigned word_shift, unsigned item_shift) {
        items[item] |= (words[word] >> word_shift << item_shift) & UINT64_MAX >> (64 - bits);
    });
    return items;
}

void write_exceptions(const std::vector<uint16_t>& positions, std::string_view group, size_t width, Bytes& out) {
    for (const uint16_t position : positions) {
        put(out, position);
        put_bytes(out, group.substr(position * width, width));
    }
}

void read_exceptions(ByteReader& in, size_t count, size_t width, std::span<char> group) {
    for (size_t i = 0; i < count; ++i) {
        const size_t at = in.read<uint16_t>() * width;
        if (at >= group.size())
            throw bad_payload("ALP");
        in.read_exact(&group[at], width);
    }
}

/// An item is an integer times 10^fraction times 10^-exponent, rounded after each step.
template <class F>
struct AlpScale {
    static constexpr uint8_t exponents = sizeof(F) == 4 ? 10 : 19;
    static constexpr auto powers = [] {
        std::array<F, exponents> all{};
        for (uint64_t i = 0, power = 1; i < exponents; ++i, power *= 10)
            all[i] = static_cast<F>(power);
        return all;
    }();

    uint8_t exponent = 0;
    uint8_t fraction = 0;

    [[nodiscard]] F decode(int64_t integer) const {
        return static_cast<F>(integer) * powers[fraction] * (F{1} / powers[exponent]);
    }
    [[nodiscard]] std::optional<int64_t> encode(F item) const {
        const F scaled = std::nearbyint(item * powers[exponent] * (F{1} / powers[fraction]));
        if (!(std::abs(scaled) < F{9e18}))
            return std::nullopt;
        const auto integer = static_cast<int64_t>(scaled);
        const bool exact = std::bit_cast<AlpBits<F>>(decode(integer)) == std::bit_cast<AlpBits<F>>(item);
        return exact ? std::optional(integer) : std::nullopt;
    }
};

/// Every `stride`-th item of a group under one scale.
struct AlpIntegers {
    template <class F>
    AlpIntegers(std::string_view group, AlpScale<F> scale, size_t stride) {
        for (size_t i = 0; i < group.size() / sizeof(F); i += stride, ++count) {
            if (const std::optional<int64_t> integer = scale.encode(load<F>(&group[i * sizeof(F)]))) {
                min = std::min(min, *integer);
                max = std::max(max, *integer);
            } else {
                exceptions.push_back(static_cast<uint16_t>(i));
            }
        }
    }
    [[nodiscard]] unsigned bits() const {
        return min > max ? 0 : std::bit_width(static_cast<uint64_t>(max) - static_cast<uint64_t>(min));
    }

    size_t count = 0;
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    std::vector<uint16_t> exceptions;
};

template <class F>
AlpScale<F> best_scale(std::string_view group) {
    const size_t stride = group.size() / sizeof(F) / 32 | 1;
    AlpScale<F> best;
    size_t least_bits = SIZE_MAX;
    for (AlpScale<F> scale; scale.exponent < scale.exponents; ++scale.exponent) {
        for (scale.fraction = 0; scale.fraction <= scale.exponent; ++scale.fraction) {
            const AlpIntegers sample(group, scale, stride);
            const size_t bits = sample.count * sample.bits() + sample.exceptions.size() * (2 + sizeof(F)) * 8;
            // High exponents leave the fewest exceptions outside the sample, so they win ties.
            if (bits <= least_bits) {
                least_bits = bits;
                best = scale;
            }
        }
    }
    return best;
}

template <class F>
void write_decimal_group(std::string_view group, Bytes& out) {
    const AlpScale<F> scale = best_scale<F>(group);
    const AlpIntegers integers(group, scale, 1);
    if (12 + integers.bits() * alp_group / 8 + integers.exceptions.size() * (2 + sizeof(F)) >= group.size()) {
        put(out, alp_raw_exponent);
        put_bytes(out, group);
        return;
    }
    AlpGroup<uint64_t> offsets{};
    for (size_t i = 0; i < integers.count; ++i)
        offsets[i] = static_cast<uint64_t>(scale.encode(load<F>(&group[i * sizeof(F)])).value_or(integers.min)) -
                     static_cast<uint64_t>(integers.min);
    put(out, scale.exponent);
    put(out, scale.fraction);
    put(out, static_cast<uint16_t>(integers.exceptions.size()));
    put(out, static_cast<uint8_t>(integers.bits()));
    put(out, integers.min);
    write_packed(offsets, integers.bits(), out);
    write_exceptions(integers.exceptions, group, sizeof(F), out);
}

template <class F>
void read_decimal_group(ByteReader& in, std::span<char> group) {
    AlpScale<F> scale{.exponent = in.read<uint8_t>()};
    if (scale.exponent == alp_raw_exponent) {
        in.read_exact(group.data(), group.size());
        return;
    }
    scale.fraction = in.read<uint8_t>();
    if (std::max(scale.exponent, scale.fraction) >= scale.exponents)
        throw bad_payload("ALP");
    const auto exceptions = in.read<uint16_t>();
    const auto bits = in.read<uint8_t>();
    const auto base = in.read<uint64_t>();
    const AlpGroup<uint64_t> offsets = read_packed<uint64_t>(in, bits);
    for (size_t i = 0; i < group.size() / sizeof(F); ++i)
        store(&group[i * sizeof(F)], scale.decode(static_cast<int64_t>(base + offsets[i])));
    read_exceptions(in, exceptions, sizeof(F), group);
}

struct AlpSplit {
    unsigned low_bits = 0;
    std::vector<uint16_t> tops;
    [[nodiscard]] unsigned index_bits() const { return std::bit_width(tops.size() - 1); }
};

/// Tries each number of top bits on a sample, with a dictionary of its commonest tops.
template <class Word>
AlpSplit best_split(std::string_view plain) {
    const size_t stride = (plain.size() / sizeof(Word) / 256 | 1) * sizeof(Word);
    AlpSplit best{.low_bits = sizeof(Word) * 8 - 1, .tops = {0}};
    size_t least_bits = SIZE_MAX;
    for (unsigned top_bits = 1; top_bits <= 16 && !plain.empty(); ++top_bits) {
        AlpSplit split{.low_bits = static_cast<unsigned>(sizeof(Word) * 8 - top_bits)};
        std::map<uint16_t, size_t> counts;
        size_t sampled = 0;
        for (size_t at = 0; at < plain.size(); at += stride, ++sampled)
            ++counts[static_cast<uint16_t>(load<Word>(&plain[at]) >> split.low_bits)];
        size_t missed = sampled;
        while (split.tops.size() < 8 && !counts.empty()) {
            const auto commonest = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
            split.tops.push_back(commonest->first);
            missed -= commonest->second;
            counts.erase(commonest);
        }
        const size_t bits = sampled * (split.low_bits + split.index_bits()) + missed * (2 + sizeof(Word)) * 8;
        if (bits < least_bits) {
            least_bits = bits;
            best = split;
        }
    }
    return best;
}

template <class Word>
void write_split_group(const AlpSplit& split, std::string_view group, Bytes& out) {
    AlpGroup<uint16_t> indexes{};
    AlpGroup<Word> lows{};
    std::vector<uint16_t> exceptions;
    for (size_t i = 0; i < group.size() / sizeof(Word); ++i) {
        const auto item = load<Word>(&group[i * sizeof(Word)]);
        lows[i] = item & ((Word{1} << split.low_bits) - 1);
        const auto top = std::ranges::find(split.tops, item >> split.low_bits);
        if (top == split.tops.end())
            exceptions.push_back(static_cast<uint16_t>(i));
        else
            indexes[i] = static_cast<uint16_t>(top - split.tops.begin());
    }
    if ((split.index_bits() + split.low_bits) * alp_group / 8 + exceptions.size() * (2 + sizeof(Word)) >=
        group.size()) {
        put(out, alp_raw_exceptions);
        put_bytes(out, group);
        return;
    }
    put(out, static_cast<uint16_t>(exceptions.size()));
    write_packed(indexes, split.index_bits(), out);
    write_packed(lows, split.low_bits, out);
    write_exceptions(exceptions, group, sizeof(Word), out);
}

template <class Word>
void read_split_group(ByteReader& in, const AlpSplit& split, std::span<char> group) {
    const auto exceptions = in.read<uint16_t>();
    if (exceptions == alp_raw_exceptions) {
        in.read_exact(group.data(), group.size());
        return;
    }
    const AlpGroup<uint16_t> indexes = read_packed<uint16_t>(in, split.index_bits());
    const AlpGroup<Word> lows = read_packed<Word>(in, split.low_bits);
    for (size_t i = 0; i < group.size() / sizeof(Word); ++i) {
        if (indexes[i] >= split.tops.size())
            throw bad_payload("ALP");
        store<Word>(&group[i * sizeof(Word)], Word{split.tops[indexes[i]]} << split.low_bits | lows[i]);
    }
    read_exceptions(in, exceptions, sizeof(Word), group);
}

template <class F>
void write_alp_form(uint8_t form, std::string_view plain, Bytes& out) {
    put(out, form);
    put<uint8_t>(out, sizeof(F));
    put<uint16_t>(out, alp_group);
    AlpSplit split;
    if (form == alp_split_form) {
        split = best_split<AlpBits<F>>(plain);
        put(out, static_cast<uint8_t>(sizeof(F) * 8 - split.low_bits));
        put(out, static_cast<uint8_t>(split.tops.size()));
        for (const uint16_t top : split.tops)
            put(out, top);
    }
    for (size_t at = 0; at < plain.size(); at += alp_group * sizeof(F)) {
        const std::string_view group = plain.substr(at, alp_group * sizeof(F));
        if (form == alp_split_form)
            write_split_group<AlpBits<F>>(split, group, out);
        else
            write_decimal_group<F>(group, out);
    }
}

template <class F>
void read_alp_form(uint8_t form, ByteReader& in, std::span<char> plain) {
    AlpSplit split;
    if (form == alp_split_form) {
        const unsigned top_bits = in.read<uint8_t>();
        split.low_bits = sizeof(F) * 8 - top_bits;
        split.tops.resize(in.read<uint8_t>());
        if (top_bits == 0 || top_bits > 16 || split.tops.empty())
            throw bad_payload("ALP");
        for (uint16_t& top : split.tops)
            top = in.read<uint16_t>();
    }
    for (size_t at = 0; at < plain.size(); at += alp_group * sizeof(F)) {
        const std::span<char> group = plain.subspan(at, std::min(alp_group * sizeof(F), plain.size() - at));
        if (form == alp_split_form)
            read_split_group<AlpBits<F>>(in, split, group);
        else
            read_decimal_group<F>(in, group);
    }
}

Compressor::Step bind_alp(const CodecStep& declared, const Type* items) {
    if (items->id != TypeId::Float32 && items->id != TypeId::Float64)
        throw unsuitable_codec(declared, *items);
    // The first servers with ALP read only the decimal form, and take no argument.
    const std::string choice = declared.arguments.empty() ? "STD" : declared.arguments[0];
    uint8_t form = alp_either_form;
    if (!equal_ignoring_case(choice, "AUTO"))
        form = equal_ignoring_case(choice, "RD") ? alp_split_form : alp_decimal_form;
    return {.width = static_cast<uint8_t>(items->width), .variant = form};
}

void encode_alp(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    if (plain.size() % step.width != 0)
        throw Error::refused("the codec ALP takes whole numbers only, and a block ends inside one");
    const auto write_form = step.width == 4 ? write_alp_form<float> : write_alp_form<double>;
    const size_t start = out.size();
    write_form(step.variant == alp_either_form ? alp_decimal_form : step.variant, plain, out);
    // The split form keeps at least half of each item's bits.
    if (step.variant != alp_either_form || out.size() - start <= plain.size() / 2)
        return;
    Bytes split;
    write_form(alp_split_form, plain, split);
    if (split.size() < out.size() - start) {
        out.resize(start);
        put_bytes(out, view(split));
    }
}

void decode_alp(std::string_view payload, std::span<char> plain) {
    ByteReader in(payload);
    const auto form = in.read<uint8_t>();
    const auto width = in.read<uint8_t>();
    if (form != alp_decimal_form && form != alp_split_form)
        throw Error::refused("form " + std::to_string(form) + " of the codec ALP is not supported");
    if ((width != 4 && width != 8) || plain.size() % width != 0 || in.read<uint16_t>() != alp_group)
        throw bad_payload("ALP");
    (width == 4 ? read_alp_form<float> : read_alp_form<double>)(form, in, plain);
}

} // namespace

const CodecMethod alp_codec{.name = "ALP",
                            .byte = 0x9C,
                            .max_expansion = alp_group,
                            .bind = bind_alp,
                            .encode = encode_alp,
                            .decode = decode_alp};

} // namespace parts
