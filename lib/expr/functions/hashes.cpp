#include "formats/base/int_hash.h"
#include "lib/expr/functions/digests.h"
#include "lib/expr/functions/families.h"

#include <openssl/evp.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

namespace parts {
namespace {

uint64_t salted_int_hash32(uint64_t key) {
    return hash_to_32_bits(key ^ 0x75D9543DE018BF45);
}

uint64_t salted_int_hash64(uint64_t key) {
    return mix64(key ^ 0x4CF2D2BAAE6DA887);
}

/// How the hash so far takes in the next.
enum class Chaining : uint8_t { city_pair, farm_pair, rehash, mix_and_xor };

/// A hash of any number of values of any type.
struct ValueHash {
    size_t width;
    Hash128 (*of_bytes)(std::string_view);
    Chaining chaining;
    bool mixes_integers = false; ///< Numbers of up to 64 bits go through intHash64 instead.

    using Hashes = std::vector<Hash128>;

    [[nodiscard]] Hash128 of_integer(uint64_t value) const {
        return {width == 8 ? salted_int_hash64(value) : salted_int_hash32(value)};
    }

    [[nodiscard]] Hash128 chain(Hash128 first, Hash128 second) const {
        if (chaining == Chaining::city_pair)
            return {hash_pair(first.low, second.low)};
        if (chaining == Chaining::farm_pair)
            return {farm_fingerprint64(first.low, second.low)};
        if (chaining == Chaining::mix_and_xor)
            return {of_integer(first.low).low ^ second.low};
        std::array<char, 32> both{};
        store(both.data(), first);
        store(both.data() + width, second);
        return of_bytes({both.data(), 2 * width});
    }

    /// `hashes` is empty before the first argument.
    void add(const Operand& operand, Hashes& hashes) const {
        const Type& type = operand.type();
        if (type.layout == Layout::tuple) {
            for (size_t i = 0; i < type.children.size(); ++i)
                add(operand.child(i), hashes);
            return;
        }
        const bool first = hashes.empty();
        hashes.resize(operand.rows);
        const auto take_in = [&](size_t i, Hash128 hash) { hashes[i] = first ? hash : chain(hashes[i], hash); };
        if (type.layout == Layout::array) {
            Hashes items;
            add(Operand::over(operand.items()), items);
            for (size_t i = 0; i < operand.rows; ++i) {
                take_in(i, of_integer(operand.end(i) - operand.begin(i)));
                for (size_t item = operand.begin(i); item < operand.end(i); ++item)
                    hashes[i] = chain(hashes[i], items[item]);
            }
        } else if (mixes_integers && type.width <= 8 && !type.is_string() && type.id != TypeId::Decimal &&
                   type.id != TypeId::DateTime64) {
            const uint64_t mask = ~uint64_t{0} >> (64 - 8 * type.width);
            for (size_t i = 0; i < operand.rows; ++i)
                take_in(i, of_integer(load<uint64_t>(operand.text(i).data()) & mask)); // Buffers are padded.
        } else {
            for (size_t i = 0; i < operand.rows; ++i)
                take_in(i, of_bytes(operand.text(i)));
        }
    }
};

bool is_hashable(const TypePtr& type) {
    if (type->id == TypeId::Array && type->inner()->id == TypeId::Nothing)
        return true;
    if (type->layout == Layout::array || type->layout == Layout::tuple)
        return std::ranges::all_of(type->children, is_hashable);
    return type->id >= TypeId::UInt8 && type->id <= TypeId::String && type->id != TypeId::BFloat16 &&
           (type->id < TypeId::Time || type->id > TypeId::Interval);
}

Binder value_hash(ValueHash algorithm) {
    return [algorithm](const Call& call) -> BoundFunction {
        call.require(std::ranges::all_of(call.types, is_hashable));
        const TypePtr type = algorithm.width == 16 ? fixed_string_type(16) : integer_type(false, algorithm.width);
        return {type, [algorithm, type](const Operands& in) {
                    ValueHash::Hashes hashes;
                    for (const Operand& operand : in)
                        algorithm.add(operand, hashes);
                    Column out(type);
                    char* bytes = out.data.extend(in.rows * type->width);
                    for (size_t i = 0; i < in.rows; ++i)
                        store(bytes + i * type->width, hashes[i]); // Buffers are padded.
                    return out;
                }};
    };
}

/// A hash of one string.
Binder string_hash(ValueHash algorithm) {
    return [bind = value_hash(algorithm)](const Call& call) {
        call.require_strings(1);
        return bind(call);
    };
}

Binder integer_hash(TypeId result, uint64_t (*hash)(uint64_t)) {
    return [=](const Call& call) -> BoundFunction {
        call.require(call[0].id != TypeId::Decimal && !call[0].is_float() && call[0].scale == 0 && call[0].width <= 8);
        call.require(call[0].is_integer() || is_date_or_time(call[0]) || call[0].id == TypeId::IPv4);
        return {simple_type(result), [=](const Operands& in) {
                    const Integers values = integers(in[0]);
                    return generate_integers(in.rows, simple_type(result), [&](size_t i) { return hash(values[i]); });
                }};
    };
}

template <auto Hash>
Hash128 low_word(std::string_view bytes) {
    return {Hash(bytes)};
}

Binder secure_hash(const EVP_MD* (*algorithm)()) {
    return [algorithm](const Call& call) -> BoundFunction {
        call.require_strings(1);
        const TypePtr type = fixed_string_type(static_cast<size_t>(EVP_MD_get_size(algorithm())));
        return {type, [algorithm, type](const Operands& in) {
                    Column out(type);
                    for (size_t i = 0; i < in.rows; ++i)
                        if (EVP_Digest(in[0].text(i).data(), in[0].text(i).size(),
                                       out.extend<uint8_t>(type->width).data(), nullptr, algorithm(), nullptr) != 1)
                            throw Error::refused("this machine's OpenSSL does not compute " +
                                                 std::string(EVP_MD_get0_name(algorithm())));
                    return out;
                }};
    };
}

} // namespace

Functions hash_functions() {
    using Text = std::string_view;
    const auto row = [](std::string name, ValueHash algorithm) {
        return Function{std::move(name), 1, any_number, value_hash(algorithm)};
    };
    return {
        row("cityHash64", {8, [](Text bytes) { return Hash128{city_hash64(bytes)}; }, Chaining::city_pair, true}),
        row("farmFingerprint64",
            {8, [](Text bytes) { return Hash128{farm_fingerprint64(bytes)}; }, Chaining::farm_pair, true}),
        row("sipHash64", {8, low_word<sip_hash64>, Chaining::rehash}),
        row("sipHash128", {16, sip_hash128, Chaining::rehash}),
        row("halfMD5", {8, [](Text bytes) { return Hash128{__builtin_bswap64(md5(bytes).low)}; }, Chaining::rehash}),
        row("xxHash32",
            {4, [](Text bytes) { return Hash128{XXH32(bytes.data(), bytes.size(), 0)}; }, Chaining::mix_and_xor}),
        row("xxHash64",
            {8, [](Text bytes) { return Hash128{XXH64(bytes.data(), bytes.size(), 0)}; }, Chaining::city_pair}),
        row("xxh3",
            {8, [](Text bytes) { return Hash128{XXH3_64bits(bytes.data(), bytes.size())}; }, Chaining::city_pair}),
        row("murmurHash2_32", {4, low_word<murmur2_32>, Chaining::mix_and_xor}),
        row("murmurHash2_64", {8, low_word<murmur2_64>, Chaining::mix_and_xor}),
        row("murmurHash3_32", {4, low_word<murmur3_32>, Chaining::mix_and_xor}),
        row("murmurHash3_64", {8,
                               [](Text bytes) {
                                   const Hash128 hash = murmur3_128(bytes);
                                   return Hash128{hash.low ^ hash.high};
                               },
                               Chaining::mix_and_xor}),
        row("murmurHash3_128", {16, murmur3_128, Chaining::rehash}),
        {"MD5", 1, 1, string_hash({16, md5, Chaining::rehash}), any_case},
        {"SHA1", 1, 1, secure_hash(EVP_sha1)},
        {"SHA224", 1, 1, secure_hash(EVP_sha224)},
        {"SHA256", 1, 1, secure_hash(EVP_sha256)},
        {"SHA384", 1, 1, secure_hash(EVP_sha384)},
        {"SHA512", 1, 1, secure_hash(EVP_sha512)},
        {"CRC32", 1, 1, string_hash({4, low_word<crc32_of>, Chaining::rehash}), any_case},
        {"intHash32", 1, 1, integer_hash(TypeId::UInt32, salted_int_hash32)},
        {"intHash64", 1, 1, integer_hash(TypeId::UInt64, salted_int_hash64)},
    };
}

} // namespace parts
