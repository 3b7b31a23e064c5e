#include "lib/rows/sort/key_digits.h"

#include "formats/base/byte_compare.h"
#include "formats/base/vectorized.h"

#include <algorithm>
#include <bit>

namespace parts {
namespace {

constexpr uint64_t sign_bit = uint64_t{1} << 63;
/// A string's digit is 7 bytes and their count, which is 8 where more bytes follow.
constexpr size_t string_digit_bytes = 7;

/// The first `count` of 8 readable bytes as a big-endian number, padded with zeros.
uint64_t leading_bytes(const char* at, size_t count) {
    const uint64_t word = __builtin_bswap64(load<uint64_t>(at));
    return count >= 8 ? word : word & ~(UINT64_MAX >> (8 * count));
}

/// Orders IEEE 754 bits, held in the top of a word, with both zeros equal and every NaN last.
uint64_t float_digit(uint64_t bits, uint64_t infinity) {
    const uint64_t magnitude = bits & ~sign_bit;
    if (magnitude > infinity)
        return UINT64_MAX;
    return (bits & sign_bit) != 0 ? sign_bit - magnitude : sign_bit + magnitude;
}

/// How many bytes, after the first `skipped`, all these strings have in common.
uint64_t shared_bytes(const Column& column, std::span<const uint32_t> rows, uint64_t skipped) {
    const auto rest_of = [data = column.data.data(), ends = column.offsets.data(), skipped](size_t row) {
        const uint64_t begin = std::min(ends[row] + skipped, ends[row + 1]);
        return std::string_view(data + begin, ends[row + 1] - begin);
    };
    const std::string_view last = rest_of(rows.back());
    return with_instructions(best_instructions(), [&](auto set) {
        uint64_t shared = last.size();
        for (auto row = rows.begin(); row != rows.end() && shared != 0; ++row) {
            const std::string_view value = rest_of(*row);
            // It seldom shrinks, and behind a branch the next row need not wait for it.
            if (const uint64_t equal =
                    equal_bytes(set, last.data(), value.data(), std::min<uint64_t>(shared, value.size()));
                equal != shared) [[unlikely]]
                shared = equal;
        }
        return shared;
    });
}

class DigitWriter {
public:
    DigitWriter(std::span<const uint32_t> rows, uint64_t* out, bool descending, const char* nulls)
        : rows_(rows), out_(out), flip_(descending ? UINT64_MAX : 0), nulls_(nulls) {}

    template <class DigitOf>
    KeyDigits::Digits write(DigitOf digit_of) const {
        if (nulls_ != nullptr)
            return fill([&](size_t row) { return nulls_[row] != 0 ? 0 : digit_of(row); });
        return fill(digit_of);
    }

    template <class Word>
    KeyDigits::Digits write_integers(const Column& column) const {
        const Word* words = column.values<Word>().data();
        const auto sign = static_cast<Word>(column.type->stored_signed() ? sign_bit >> (64 - 8 * sizeof(Word)) : 0);
        return write([words, sign](size_t row) { return static_cast<uint64_t>(words[row] ^ sign); });
    }

    template <class Word>
    KeyDigits::Digits write_floats(const Column& column, uint64_t infinity) const {
        constexpr unsigned unused = 64 - 8 * sizeof(Word);
        const Word* words = column.values<Word>().data();
        return write([=](size_t row) { return float_digit(uint64_t{words[row]} << unused, infinity) >> unused; });
    }

private:
    template <class DigitOf>
    KeyDigits::Digits fill(DigitOf digit_of) const {
        uint64_t least = UINT64_MAX;
        uint64_t greatest = 0;
        uint64_t* out = out_;
        const uint64_t flip = flip_;
        const auto add = [&](size_t row) {
            const uint64_t digit = digit_of(row) ^ flip;
            least = std::min(least, digit);
            greatest = std::max(greatest, digit);
            *out++ = digit;
        };
        // The rows ascend, so their two ends tell whether they are consecutive.
        if (const size_t first = rows_.front(), end = first + rows_.size(); rows_.back() + 1 == end)
            for (size_t row = first; row < end; ++row)
                add(row);
        else
            std::ranges::for_each(rows_, add);
        return {.least = least, .greatest = greatest};
    }

    std::span<const uint32_t> rows_;
    uint64_t* out_;
    uint64_t flip_;
    const char* nulls_;
};

PARTS_VECTORIZED KeyDigits::Digits fixed_digits(const DigitWriter& writer, const Column& column, size_t word) {
    const Type& type = *column.type;
    const char* data = column.data.data();
    const size_t width = type.width;
    switch (type.id) {
    case TypeId::Nothing:
    case TypeId::Tuple: return writer.write([](size_t) { return uint64_t{0}; });
    case TypeId::BFloat16: return writer.write_floats<uint16_t>(column, uint64_t{0x7F80} << 48);
    case TypeId::Float32: return writer.write_floats<uint32_t>(column, uint64_t{0x7F80} << 48);
    case TypeId::Float64: return writer.write_floats<uint64_t>(column, uint64_t{0x7FF0} << 48);
    case TypeId::FixedString:
    case TypeId::IPv6:
        return writer.write([=](size_t row) { return leading_bytes(data + row * width + 8 * word, width - 8 * word); });
    default: break;
    }
    switch (width) {
    case 1: return writer.write_integers<uint8_t>(column);
    case 2: return writer.write_integers<uint16_t>(column);
    case 4: return writer.write_integers<uint32_t>(column);
    default:
        const uint64_t sign = word == 0 && type.stored_signed() ? sign_bit : 0;
        return writer.write(
            [=](size_t row) { return load<uint64_t>(data + (row + 1) * width - 8 * (word + 1)) ^ sign; });
    }
}

} // namespace

KeyDigits::KeyDigits(const Key& key) {
    for (const KeyColumn& column : key)
        add_leaves(*column.values, column.descending, nullptr);
}

void KeyDigits::add_leaves(const Column& column, bool descending, const char* nulls) {
    const Layout layout = column.type->layout;
    if (layout != Layout::tuple)
        leaves_.push_back({.values = &column, .descending = descending, .nulls = nulls});
    if (layout == Layout::dictionary) {
        const KeyOrder keys = order_by_key({{&column.children[0]}}, column.children[0].size(), true);
        leaves_.back().ranks = group_of_each_row(keys);
    } else if (layout == Layout::tuple || layout == Layout::nullable) {
        for (const Column& child : column.children)
            add_leaves(child, descending, layout == Layout::nullable ? column.data.data() : nulls);
    }
}

KeyDigits::Digits KeyDigits::read(Place place, std::span<const uint32_t> rows, uint64_t* out) const {
    const Leaf& leaf = leaves_[place.leaf];
    const Column& column = *leaf.values;
    const DigitWriter writer(rows, out, leaf.descending, leaf.nulls);
    Digits digits;
    bool more_words = false;
    size_t next_word = place.word + 1;
    if (column.type->layout == Layout::fixed) {
        digits = fixed_digits(writer, column, place.word);
        more_words = 8 * (place.word + 1) < column.type->width;
    } else if (column.type->layout == Layout::nullable) {
        digits = writer.write([nulls = column.data.data()](size_t row) { return uint64_t{nulls[row] != 0}; });
    } else if (column.type->layout == Layout::dictionary) {
        digits = writer.write([ranks = leaf.ranks.data(), indexes = column.values<uint32_t>().data()](size_t row) {
            return uint64_t{ranks[indexes[row]]};
        });
    } else {
        const uint64_t skipped = place.word + shared_bytes(column, rows, place.word);
        next_word = skipped + string_digit_bytes;
        const uint64_t* ends = column.offsets.data();
        const char* data = column.data.data();
        uint64_t all_counts = 0;
        digits = writer.write([&, skipped, ends, data](size_t row) -> uint64_t {
            const uint64_t begin = ends[row] + skipped;
            if (begin >= ends[row + 1])
                return 0;
            const uint64_t count = std::min<uint64_t>(ends[row + 1] - begin, string_digit_bytes + 1);
            all_counts |= count;
            return leading_bytes(data + begin, std::min(count, string_digit_bytes)) | count;
        });
        more_words = all_counts > string_digit_bytes;
    }
    digits.next = more_words ? Place{place.leaf, next_word} : Place{place.leaf + 1, 0};
    return digits;
}

void KeyDigits::drop_equal(Place place, const uint32_t* rows, Buffer<uint32_t>& entries) const {
    Buffer<uint8_t> may_differ;
    may_differ.append_zeros(entries.size());
    const auto mark = [&, marks = may_differ.data(), all = std::span(entries)](auto differ) {
        with_instructions(best_instructions(), [=](auto set) {
            for (size_t i = 0; i < all.size(); ++i)
                marks[i] |= differ(set, size_t{rows[all[i] - 1]}, size_t{rows[all[i]]}) ? 1 : 0;
        });
    };
    for (const Leaf& leaf : std::span(leaves_).subspan(place.leaf)) {
        const Column& column = *leaf.values;
        const char* const data = column.data.data();
        const Layout layout = column.type->layout;
        if (layout == Layout::array)
            return;
        if (layout == Layout::dictionary) {
            mark([ranks = leaf.ranks.data(), keys = column.values<uint32_t>().data()](
                     auto /*set*/, size_t a, size_t b) { return ranks[keys[a]] != ranks[keys[b]]; });
        } else if (layout == Layout::bytes) {
            mark([data, ends = column.offsets.data()](auto set, size_t a, size_t b) {
                const uint64_t size = ends[a + 1] - ends[a];
                const uint64_t other_size = ends[b + 1] - ends[b];
                return equal_bytes(set, data + ends[a], data + ends[b], std::min(size, other_size)) !=
                       std::max(size, other_size);
            });
        } else if (const size_t width = layout == Layout::nullable ? 1 : column.type->width; width <= 8) {
            mark([=](auto /*set*/, size_t a, size_t b) {
                return (load<uint64_t>(data + a * width) ^ load<uint64_t>(data + b * width)) << (64 - 8 * width) != 0;
            });
        } else {
            mark([=](auto set, size_t a, size_t b) {
                return equal_bytes(set, data + a * width, data + b * width, width) != width;
            });
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < entries.size(); ++i) {
        entries[kept] = entries[i];
        kept += may_differ[i];
    }
    entries.resize(kept);
}

} // namespace parts
