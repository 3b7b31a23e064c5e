#pragma once

#include "formats/base/buffer.h"

namespace parts {

/// Appends bits, the most significant first. Its state stays in registers only if every call is inlined.
class BitWriter {
public:
    BitWriter(Bytes& out, size_t most_bytes) : out_(out), at_(out.extend(most_bytes)) {}

    /// `count` is 1 to 64, and `bits` has no higher bit set.
    [[gnu::always_inline]] void write(uint64_t bits, unsigned count) {
        if (count <= 56)
            return write_short(bits, count);
        write_short(bits >> 32, count - 32);
        write_short(bits & UINT32_MAX, 32);
    }

    /// For up to 56 bits. Stores a whole word each time, into the buffer's padding at the end.
    [[gnu::always_inline]] void write_short(uint64_t bits, unsigned count) {
        word_ = word_ << count | bits;
        used_ += count;
        store(at_, __builtin_bswap64(word_ << (64 - used_)));
        at_ += used_ / 8;
        used_ %= 8;
    }

    /// Pads the last byte with zeros.
    [[gnu::always_inline]] void finish() { out_.resize(at_ - out_.data() + (used_ != 0 ? 1 : 0)); }

private:
    Bytes& out_;
    char* at_;
    uint64_t word_ = 0; ///< Its lowest `used_` bits belong at `at_`.
    unsigned used_ = 0;
};

/// Reads bits, the most significant first. The bytes are followed by `buffer_padding` readable ones, so it is
/// enough to ask `overran` after each item.
class BitReader {
public:
    explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

    /// The next bits in the top of a word; at least 57 of them are real.
    [[nodiscard]] uint64_t peek() const {
        return __builtin_bswap64(load<uint64_t>(bytes_.data() + position_ / 8)) << position_ % 8;
    }
    void skip(unsigned count) { position_ += count; }
    /// `count` is 1 to 64.
    uint64_t read(unsigned count) {
        if (count <= 57)
            return read_short(count);
        const uint64_t high = read_short(count - 32);
        return high << 32 | read_short(32);
    }
    [[nodiscard]] bool overran() const { return position_ > bytes_.size() * 8; }

private:
    uint64_t read_short(unsigned count) {
        const uint64_t bits = peek() >> (64 - count);
        skip(count);
        return bits;
    }

    std::string_view bytes_;
    size_t position_ = 0;
};

} // namespace parts
