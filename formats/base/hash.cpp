#include "formats/base/hash.h"

#include "formats/base/buffer.h"

#include <bit>

namespace parts {
namespace {

constexpr size_t file_hash_chunk = 2048;

struct SipState {
    uint64_t v0 = 0x736f6d6570736575ULL;
    uint64_t v1 = 0x646f72616e646f6dULL;
    uint64_t v2 = 0x6c7967656e657261ULL;
    uint64_t v3 = 0x7465646279746573ULL;

    void rounds(int count) {
        for (int i = 0; i < count; ++i) {
            v0 += v1;
            v2 += v3;
            v1 = std::rotl(v1, 13) ^ v0;
            v3 = std::rotl(v3, 16) ^ v2;
            v0 = std::rotl(v0, 32) + v3;
            v2 += v1;
            v1 = std::rotl(v1, 17) ^ v2;
            v3 = std::rotl(v3, 21) ^ v0;
            v2 = std::rotl(v2, 32);
        }
    }
    void absorb(uint64_t word) {
        v3 ^= word;
        rounds(2);
        v0 ^= word;
    }
};

} // namespace

std::string to_hex(Hash128 hash) {
    std::string text;
    for (uint64_t word : {hash.low, hash.high}) {
        for (int i = 0; i < 8; ++i, word >>= 8) {
            text += "0123456789abcdef"[(word >> 4) & 15];
            text += "0123456789abcdef"[word & 15];
        }
    }
    return text;
}

Hash128 keyed_sip_hash128(std::string_view bytes, Hash128 key) {
    SipState state;
    state.v0 ^= key.low;
    state.v1 ^= key.high;
    state.v2 ^= key.low;
    state.v3 ^= key.high;
    uint64_t last = static_cast<uint64_t>(bytes.size()) << 56;
    for (; bytes.size() >= 8; bytes.remove_prefix(8))
        state.absorb(load<uint64_t>(bytes.data()));
    for (size_t i = 0; i < bytes.size(); ++i)
        last |= static_cast<uint64_t>(static_cast<uint8_t>(bytes[i])) << (8 * i);
    state.absorb(last);
    state.v2 ^= 0xFF;
    state.rounds(4);
    return {state.v0 ^ state.v1, state.v2 ^ state.v3};
}

Hash128 sip_hash128(std::string_view bytes) {
    return keyed_sip_hash128(bytes, {});
}

uint64_t sip_hash64(std::string_view bytes) {
    const Hash128 hash = sip_hash128(bytes);
    return hash.low ^ hash.high;
}

void FileHasher::update(std::string_view bytes) {
    size_ += bytes.size();
    if (!partial_chunk_.empty()) {
        const std::string_view head = bytes.substr(0, file_hash_chunk - partial_chunk_.size());
        partial_chunk_ += head;
        bytes.remove_prefix(head.size());
        if (partial_chunk_.size() < file_hash_chunk)
            return;
        state_ = city_hash128(partial_chunk_, state_);
    }
    for (; bytes.size() >= file_hash_chunk; bytes.remove_prefix(file_hash_chunk))
        state_ = city_hash128(bytes.substr(0, file_hash_chunk), state_);
    partial_chunk_ = bytes;
}

Hash128 FileHasher::hash() const {
    return partial_chunk_.empty() ? state_ : city_hash128(partial_chunk_, state_);
}

Hash128 file_hash(std::string_view bytes) {
    Hash128 state;
    for (size_t at = 0; at < bytes.size(); at += file_hash_chunk)
        state = city_hash128(bytes.substr(at, file_hash_chunk), state);
    return state;
}

} // namespace parts
