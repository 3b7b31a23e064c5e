#pragma once

#include "formats/base/buffer.h"

namespace parts {

/// Appends bits, the most significant first.
class BitWriter {
public:
    explicit BitWriter(Bytes& out) : out_(out) {}

    /// `count` is 1 to 64, and `bits` has no higher bit set.
    void write(uint64_t bits, unsigned count) {
        if (count < free_) {
            free_ -= count;
            word_ |= bits << free_;
            return;
        }
        const unsigned left_over = count - free_;
        put(out_, __builtin_bswap64(word_ | bits >> left_over));
        free_ = 64 - left_over;
        word_ = left_over == 0 ? 0 : bits << free_;
    }

    /// Pads the last byte with zeros.
    void finish() {
        put(out_, __builtin_bswap64(word_));
        out_.resize(out_.size() - free_ / 8);
    }

private:
    Bytes& out_;
    uint64_t word_ = 0;
    unsigned free_ = 64;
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
