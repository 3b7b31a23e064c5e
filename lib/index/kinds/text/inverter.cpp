#include "lib/index/kinds/text/inverter.h"

#include "formats/base/error.h"
#include "formats/base/hash.h"
#include "lib/rows/sort/word_sort.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace parts {
namespace {

constexpr size_t max_inverted_tokens = 28 << 10;
constexpr size_t max_inverted_occurrences = 256 << 10;
constexpr size_t max_inverted_bytes = 1 << 20;

uint64_t token_hash(std::string_view token) {
    if (token.size() > 16)
        return city_hash64(token);
    const uint64_t tail = token.size() > 8 ? load<uint64_t>(token.end() - 8) : 0;
    const uint64_t mixed = (token_head(token) ^ std::rotl(tail * 0xff51afd7ed558ccd, 29)) * 0x9e3779b97f4a7c15;
    return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

} // namespace

Inverter::Inverter() {
    ends_.push_back(0);
}

bool Inverter::is_full() const {
    return known_.size() >= max_inverted_tokens || occurrences_.size() >= max_inverted_occurrences ||
           texts_.size() >= max_inverted_bytes;
}

void Inverter::reserve(size_t tokens) {
    if (tokens * 2 <= slots_.size())
        return;
    slots_.resize(std::bit_ceil(tokens * 2));
    std::ranges::fill(slots_, Slot{});
    const size_t mask = slots_.size() - 1;
    for (uint32_t number = 0; number < known_.size(); ++number) {
        const std::string_view text = token(number);
        size_t at = token_hash(text) & mask;
        while (slots_[at].length != 0)
            at = (at + 1) & mask;
        slots_[at] = {token_head(text), static_cast<uint32_t>(text.size()), number};
    }
}

inline uint32_t Inverter::number_of(std::string_view text, uint64_t hash) {
    const uint64_t head = token_head(text);
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    for (; slots_[at].length != 0; at = (at + 1) & mask) {
        const Slot& slot = slots_[at];
        if (slot.head == head && slot.length == text.size() && (text.size() <= 8 || token(slot.number) == text))
            return slot.number;
    }
    if (text.size() > UINT32_MAX)
        throw Error::refused("a token has more than 4 GiB");
    slots_[at] = {head, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(known_.size())};
    put_bytes(texts_, text);
    ends_.push_back(texts_.size());
    known_.push_back({});
    return slots_[at].number;
}

void Inverter::add(const RowTokens& rows, uint64_t first_row) {
    constexpr size_t lookahead = 8;
    constexpr size_t step = 4096;
    const size_t count = rows.tokens.size();
    size_t row = 0;
    for (size_t begin = 0; begin < count; begin += step) {
        const size_t size = std::min(step, count - begin);
        reserve(known_.size() + size);
        hashes_.resize(size);
        for (size_t i = 0; i < size; ++i)
            hashes_[i] = token_hash(rows.tokens[begin + i]);
        hashes_.append_zeros(lookahead);
        Occurrence* next = occurrences_.extend(size);
        for (size_t i = 0; i < size; ++i) {
            __builtin_prefetch(&slots_[hashes_[i + lookahead] & (slots_.size() - 1)]);
            while (rows.ends[row] <= begin + i)
                ++row;
            *next = {number_of(rows.tokens[begin + i], hashes_[i]),
                     static_cast<uint32_t>(first_row + rows.first_row + row)};
            Known& known = known_[next->number];
            const uint32_t is_new_row = std::exchange(known.last_row, next->row) != next->row ? 1 : 0;
            known.rows += is_new_row;
            next += is_new_row;
        }
        occurrences_.resize(next - occurrences_.data());
    }
}

/// Sorts by the first four or five bytes as one word with the number, and then each group that shares those.
void Inverter::sort_numbers(Buffer<uint64_t>& numbers) const {
    const unsigned low_bits = numbers.size() < size_t{1} << 20 ? 20 : 32;
    const uint64_t low_mask = (uint64_t{1} << low_bits) - 1;
    for (uint64_t& number : numbers)
        number |= __builtin_bswap64(token_head(token(number))) & ~low_mask;
    Buffer<uint64_t> scratch;
    sort_words(numbers, low_bits, 64, scratch);
    for (uint64_t* begin = numbers.begin(); begin != numbers.end();) {
        const uint64_t group = *begin | low_mask;
        uint64_t* end = begin;
        for (; end != numbers.end() && *end <= group; ++end)
            *end &= low_mask;
        if (end - begin > 1)
            std::sort(begin, end, [this](uint64_t a, uint64_t b) { return token(a) < token(b); });
        begin = end;
    }
}

void Inverter::drain(Order order, const std::function<void(std::string_view, Postings)>& visit) {
    Buffer<uint64_t> numbers(known_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    if (order == Order::by_token)
        sort_numbers(numbers);
    Buffer<uint32_t> next_place(known_.size());
    uint32_t places = 0;
    for (const uint64_t number : numbers)
        next_place[number] = std::exchange(places, places + known_[number].rows);
    Buffer<uint32_t> rows(places);
    for (const Occurrence occurrence : occurrences_)
        rows[next_place[occurrence.number]++] = occurrence.row;
    const uint32_t* first = rows.data();
    for (const uint64_t number : numbers) {
        visit(token(number), {first, known_[number].rows});
        first += known_[number].rows;
    }
    std::ranges::fill(slots_, Slot{});
    texts_.clear();
    ends_.resize(1);
    known_.clear();
    occurrences_.clear();
}

} // namespace parts
