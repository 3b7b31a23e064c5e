#pragma once

#include "formats/base/byte_compare.h"

#include <array>

namespace parts {

// The rules of the LZ4 block format.
constexpr size_t lz4_min_match = 4;
constexpr size_t lz4_last_literals = 5;   ///< No match covers the last bytes of a block,
constexpr size_t lz4_last_unmatched = 12; ///< and none begins among these.

/// Writes matches, in ascending order, as the sequences of an LZ4 block. What lies between them becomes literals.
/// It reads and writes up to `buffer_padding` bytes too far.
class SequenceWriter {
public:
    /// A sequence within these limits is short: each of its lengths takes at most one byte besides the token.
    static constexpr size_t most_short_literals = 32;
    static constexpr size_t longest_short_match = 273;

    SequenceWriter(std::string_view plain, char* out) : plain_(plain), first_(out), out_(out) {}

    /// Where the last match ended.
    [[nodiscard]] size_t covered() const { return covered_; }

    PARTS_INLINE void add(auto set, size_t begin, size_t end, size_t offset) {
        if (begin - covered_ > most_short_literals || end - begin > longest_short_match) [[unlikely]] {
            out_ = write_long(out_, {plain_.data() + covered_, begin - covered_}, offset, end - begin - lz4_min_match);
            covered_ = end;
        } else {
            add_short(set, begin, end, offset);
        }
    }

    PARTS_INLINE void add_short(auto set, size_t begin, size_t end, size_t offset) {
        out_ = write_short(set, begin - covered_, tails[end - begin], offset);
        covered_ = end;
    }

    /// Adds a match of at most 18 bytes if `difference` is 0, and has no branch on that.
    PARTS_INLINE void add_if_zero(auto set, uint64_t difference, size_t begin, size_t length, size_t offset) {
        if (begin - covered_ > most_short_literals) [[unlikely]] {
            if (difference == 0)
                add(set, begin, begin + length, offset);
            return;
        }
        char* const after =
            write_short(set, begin - covered_, {0, static_cast<uint32_t>(length - lz4_min_match), 2}, offset);
        out_ = if_zero(difference, after, out_);
        covered_ = if_zero(difference, begin + length, covered_);
    }

    /// Adds the next 8 bytes. `head` is a token and its literals, which are at most 4.
    PARTS_INLINE void add_word(uint64_t head, size_t literals, size_t offset) {
        store(out_, head);
        store(out_ + 1 + literals, static_cast<uint16_t>(offset));
        out_ += 3 + literals;
        covered_ += 8;
    }

    /// Returns the size of the block.
    PARTS_INLINE size_t finish() { return write_literals(out_, plain_.substr(covered_), 0) - first_; }

    /// Writes what stands before the literals of a sequence, and returns where they go.
    static char* write_token(char* out, size_t literals, size_t extra) {
        *out = static_cast<char>(std::min(literals, token_limit) << 4 | std::min(extra, token_limit));
        return write_length(out + 1, literals);
    }

private:
    /// A length of this or more goes on in further bytes.
    static constexpr size_t token_limit = 15;

    /// What stands before the literals: half of the token, and the byte that may follow it.
    struct Head {
        uint32_t bytes;
        uint32_t size;
    };
    static constexpr auto heads = [] {
        std::array<Head, most_short_literals + 1> all{};
        for (uint32_t count = 0; count < all.size(); ++count)
            all[count] = count < token_limit ? Head{count << 4, 1} : Head{0xF0 | (count - 15) << 8, 2};
        return all;
    }();

    /// What stands after them: room for the offset, and the byte that may follow it.
    struct alignas(16) Tail {
        uint32_t bytes;
        uint32_t token;
        uint64_t size;
    };
    static constexpr auto tails = [] {
        std::array<Tail, longest_short_match + 1> all{};
        for (uint32_t extra = 0; extra + lz4_min_match < all.size(); ++extra)
            all[extra + lz4_min_match] = extra < token_limit ? Tail{0, extra, 2} : Tail{(extra - 15) << 16, 15, 3};
        return all;
    }();

    PARTS_INLINE char* write_short(auto set, size_t literals, Tail tail, size_t offset) {
        const Head head = heads[literals];
        store(out_, head.bytes | tail.token);
        char* const at = out_ + head.size;
        copy_32_bytes(set, at, plain_.data() + covered_);
        store(at + literals, static_cast<uint32_t>(offset) | tail.bytes);
        return at + literals + tail.size;
    }

    static char* write_length(char* out, size_t length) {
        if (length < token_limit)
            return out;
        for (length -= token_limit; length >= 255; length -= 255)
            *out++ = '\xFF';
        *out++ = static_cast<char>(length);
        return out;
    }

    static char* write_literals(char* out, std::string_view literals, size_t extra) {
        out = write_token(out, literals.size(), extra);
        return out + literals.copy(out, literals.size());
    }

    [[gnu::noinline]] static char* write_long(char* out, std::string_view literals, size_t offset, size_t extra) {
        out = write_literals(out, literals, extra);
        store(out, static_cast<uint16_t>(offset));
        return write_length(out + 2, extra);
    }

    std::string_view plain_;
    char* first_;
    char* out_;
    size_t covered_ = 0;
};

} // namespace parts
