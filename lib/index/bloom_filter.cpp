#include "lib/index/bloom_filter.h"

#include "formats/base/hash.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace parts {
namespace {

constexpr std::array<uint64_t, 13> bloom_seeds = {
    13635471485423070496ULL, 10336109063487487899ULL, 17779957404565211594ULL, 8988612159822229247ULL,
    4954614162757618085ULL,  12980113590177089081ULL, 9263883436177860930ULL,  3656772712723269762ULL,
    10362091744962961274ULL, 7582936617938287249ULL,  15033938188484401405ULL, 18286745649494826751ULL,
    6852245486148412312ULL,
};

/// To three significant digits, as in the table that ClickHouse sizes its filters from.
double false_positive_rate(size_t bits_per_row, size_t hash_functions) {
    const auto k = static_cast<double>(hash_functions);
    const double rate = std::pow(1 - std::exp(-k / static_cast<double>(bits_per_row)), k);
    const double scale = std::pow(10, 2 - std::floor(std::log10(rate)));
    return std::round(rate * scale) / scale;
}

uint64_t bloom_hash_of(const Type& type, std::string_view value) {
    if (type.is_string())
        return city_hash64(value);
    if (type.id == TypeId::Float32)
        return mix64(std::bit_cast<uint64_t>(static_cast<double>(load<float>(value.data()))));
    uint64_t folded = 0;
    for (size_t at = 0; at < value.size(); at += sizeof(uint64_t)) {
        uint64_t word = 0;
        std::memcpy(&word, value.data() + at, std::min(sizeof(uint64_t), value.size() - at));
        folded ^= word;
    }
    return mix64(folded);
}

void set_filter_bit(std::span<char> filter, uint64_t hash) {
    const uint64_t bit = hash % (filter.size() * 8);
    filter[bit / 8] = static_cast<char>(filter[bit / 8] | (1 << (bit % 8)));
}

bool has_filter_bit(std::string_view filter, uint64_t hash) {
    const uint64_t bit = hash % (filter.size() * 8);
    return ((static_cast<uint8_t>(filter[bit / 8]) >> (bit % 8)) & 1) != 0;
}

struct TermHashes {
    TermHashes(const SkipIndexDefinition& index, std::string_view term) {
        const uint64_t unseeded = city_hash64(term) - 0x9ae16a3b2f90404fULL;
        first = hash_pair(unseeded, index.seed);
        step = hash_pair(unseeded, 845897321 * index.seed + 217728422);
    }
    uint64_t operator[](uint64_t i) const { return first + i * step + i * i; }

    uint64_t first, step;
};

bool is_token_byte(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           static_cast<uint8_t>(c) >= 0x80;
}

void split_tokens(std::string_view text, std::vector<std::string_view>& out) {
    for (const auto* begin = text.begin(); (begin = std::find_if(begin, text.end(), is_token_byte)) != text.end();) {
        const auto* end = std::find_if_not(begin, text.end(), is_token_byte);
        out.emplace_back(begin, end);
        begin = end;
    }
}

/// Only the first byte decides, also in text that is not valid UTF-8.
size_t sequence_length(char first) {
    const auto byte = static_cast<uint8_t>(first);
    return byte < 0x80 || byte >= 0xf8 ? 1 : static_cast<size_t>(std::countl_one(byte));
}

void split_ngrams(std::string_view text, size_t length, std::vector<std::string_view>& out) {
    size_t end = 0;
    for (size_t characters = 1; characters < length && end < text.size(); ++characters)
        end += sequence_length(text[end]);
    for (size_t begin = 0; end < text.size(); begin += sequence_length(text[begin])) {
        end += sequence_length(text[end]);
        out.push_back(text.substr(begin, end - begin));
    }
}

} // namespace

BloomShape bloom_shape(double false_positives) {
    constexpr size_t max_bits_per_row = 19;
    if (false_positives >= 0.283)
        return {2, 2};
    for (size_t bits = 2; bits <= max_bits_per_row; ++bits) {
        const auto best = static_cast<size_t>(std::lround(static_cast<double>(bits) * std::numbers::ln2));
        if (false_positive_rate(bits, best) > false_positives)
            continue;
        size_t functions = 1;
        while (false_positive_rate(bits, functions) > false_positives)
            ++functions;
        // ClickHouse passes over every size at which one function would do.
        if (functions > 1)
            return {bits, functions};
    }
    return {max_bits_per_row, bloom_seeds.size()};
}

void bloom_hashes(const Column& column, size_t begin, size_t end, Buffer<uint64_t>& out) {
    switch (column.type->layout) {
    case Layout::fixed:
    case Layout::bytes:
        for (size_t row = begin; row < end; ++row)
            out.push_back(bloom_hash_of(*column.type, column.bytes_at(row)));
        return;
    // ClickHouse hashes the value that lies under a NULL.
    case Layout::nullable: bloom_hashes(column.children[0], begin, end, out); return;
    case Layout::array: bloom_hashes(column.children[0], column.offsets[begin], column.offsets[end], out); return;
    case Layout::dictionary:
        bloom_hashes(take(column.children[0], column.values<uint32_t>().subspan(begin, end - begin)), 0, end - begin,
                     out);
        return;
    case Layout::tuple: throw Error::refused("a bloom_filter index cannot hold " + column.type->name);
    }
}

void bloom_add(std::span<char> filter, uint64_t hash, size_t hash_functions) {
    for (size_t i = 0; i < hash_functions; ++i)
        set_filter_bit(filter, hash_pair(hash, bloom_seeds[i]));
}

bool bloom_may_contain(std::string_view filter, uint64_t hash, size_t hash_functions) {
    for (size_t i = 0; i < hash_functions && !filter.empty(); ++i) {
        if (!has_filter_bit(filter, hash_pair(hash, bloom_seeds[i])))
            return false;
    }
    return true;
}

void split_terms(const SkipIndexDefinition& index, std::string_view text, std::vector<std::string_view>& out) {
    if (index.kind == SkipIndexKind::ngram_bloom)
        split_ngrams(text, index.ngram_length, out);
    else
        split_tokens(text, out);
}

void term_add(const SkipIndexDefinition& index, std::span<char> filter, std::string_view term) {
    const TermHashes hashes(index, term);
    for (uint64_t i = 0; i < index.hash_functions; ++i)
        set_filter_bit(filter, hashes[i]);
}

bool term_may_be_present(const SkipIndexDefinition& index, std::string_view filter, std::string_view term) {
    const TermHashes hashes(index, term);
    for (uint64_t i = 0; i < index.hash_functions; ++i) {
        if (!has_filter_bit(filter, hashes[i]))
            return false;
    }
    return true;
}

} // namespace parts
