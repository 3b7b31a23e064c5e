#include "lib/index/kinds/bloom/bloom_filter.h"

#include "formats/base/error.h"
#include "formats/base/hash.h"
#include "lib/index/kinds/filter_bits.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

// Must agree with ClickHouse's BloomFilterHash.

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
    if (bits_per_row == 5 && hash_functions == 3)
        return 0.092; // The table's one entry with two digits.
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

void hash_values(const Column& column, size_t begin, size_t end, Buffer<uint64_t>& out) {
    uint64_t* hash = out.extend(end - begin);
    if (column.type->layout == Layout::bytes) {
        for (size_t row = begin; row < end; ++row)
            *hash++ =
                city_hash64({column.data.data() + column.offsets[row], column.offsets[row + 1] - column.offsets[row]});
        return;
    }
    for (size_t row = begin; row < end; ++row)
        *hash++ = bloom_hash_of(*column.type, column.bytes_at(row));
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

void bloom_hashes(const Column& column, size_t begin, size_t end, UnderNulls nulls, Buffer<uint64_t>& out) {
    switch (column.type->layout) {
    case Layout::fixed:
    case Layout::bytes: return hash_values(column, begin, end, out);
    case Layout::nullable: {
        size_t kept = out.size();
        const size_t first = kept;
        bloom_hashes(column.children[0], begin, end, nulls, out);
        for (size_t row = begin; row < end; ++row)
            if (nulls == UnderNulls::hash || column.data[row] == 0)
                out[kept++] = out[first + row - begin];
        return out.resize(kept);
    }
    case Layout::array: return bloom_hashes(column.children[0], column.offsets[begin], column.offsets[end], nulls, out);
    case Layout::dictionary: {
        const Column keys = used_keys(column, begin, end);
        return bloom_hashes(keys, 0, keys.size(), nulls, out);
    }
    case Layout::tuple: throw Error::refused("a bloom_filter index cannot hold " + column.type->name);
    }
}

void bloom_add(std::span<char> filter, std::span<const uint64_t> hashes, size_t hash_functions) {
    const FilterBits bits(filter.size());
    for (size_t i = 0; i < hash_functions; ++i)
        for (const uint64_t hash : hashes)
            bits.set(filter.data(), hash_pair(hash, bloom_seeds[i]));
}

bool bloom_may_contain(std::string_view filter, uint64_t hash, size_t hash_functions) {
    if (filter.empty())
        return true;
    const FilterBits bits(filter.size());
    return std::all_of(bloom_seeds.begin(), bloom_seeds.begin() + hash_functions,
                       [&](uint64_t seed) { return bits.test(filter.data(), hash_pair(hash, seed)); });
}

} // namespace parts
