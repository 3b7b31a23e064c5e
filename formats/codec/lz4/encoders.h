#pragma once

#include "formats/base/buffer.h"
#include "formats/base/instructions.h"

#include <span>
#include <string_view>

// Encoders of standard LZ4 blocks. liblz4 looks for a match at every byte, and its time goes into branches that the
// processor guesses wrong. Each of these knows where the matches of one kind of data lie, looks only there, and has no
// such branch. All are right for any bytes, and good only for their kind: see encoder_choice.h.

namespace parts {

struct PlainBlock {
    /// At least `min_encoded_bytes`, and followed by `buffer_padding` readable ones, whose values do not matter.
    std::string_view bytes;
    /// Ascending places where strings end, if they are known.
    std::span<const uint32_t> value_ends;
};

constexpr size_t min_encoded_bytes = 256;

/// No block of `plain_bytes` gets larger than this.
constexpr size_t lz4_bound(size_t plain_bytes) {
    return plain_bytes + plain_bytes / 255 + 16;
}

struct Lz4Encoder {
    /// `out` has room for `lz4_bound` and `buffer_padding`. Returns the size, or 0 to decline the block.
    size_t (*function)(const Lz4Encoder&, const PlainBlock&, char* out, Instructions) = nullptr;
    // Each function says which of these it reads.
    uint8_t stride = 0;
    uint8_t phase = 0;
    uint8_t key = 0;       ///< The bytes that are looked up, at most 8,
    uint8_t short_key = 0; ///< and those of a second try, or 0.
    uint8_t between = 0;

    size_t encode(const PlainBlock& block, char* out, Instructions instructions = best_instructions()) const {
        return function(*this, block, out, instructions);
    }
};

/// liblz4 itself. Its `stride` is the acceleration: how many bytes it skips between tries.
size_t encode_with_library(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For large blocks of random bytes. Writes no match, and declines unless `has_no_matches`.
size_t encode_literals(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);
/// Whether liblz4 can make none of some samples from all over a block smaller.
bool has_no_matches(std::string_view plain);
/// What stands before the bytes of a block without matches.
void append_literals_head(size_t plain_bytes, Bytes& out);

/// Matches only with the bytes `stride` earlier, up to 32. For sorted keys, times, and values that come in runs.
/// With a `key`, a short run that came before matches as a whole, with the value that begins it.
size_t encode_runs(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For items of `stride` bytes (2, 4 or 8) that differ in their low byte alone, such as sizes. The key counts items.
size_t encode_low_bytes(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For words of 8 bytes, counted from `phase`, that all have the same upper half: small integers and round floats.
/// Both keys are upper bytes, more than 4.
size_t encode_words(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For narrow items in no order. Cuts the block into frames of `stride` bytes, up to 8, and matches the last `key` of
/// each, at least 4. With `between`, less than a stride, it also finds what lay that far before a key, and matches as
/// much of a frame as it can.
size_t encode_frames(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For strings that follow a pattern, such as identifiers and paths. Looks up the last `key` bytes of each, at most 4,
/// or else the last one, and extends the match both ways. With no key it takes the string before, as suits sorted ones.
size_t encode_strings(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

/// For long strings that are sorted or much alike. Tries the last match's offset again before it searches.
size_t encode_long_matches(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions instructions);

} // namespace parts
