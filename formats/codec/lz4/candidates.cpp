#include "formats/codec/lz4/candidates.h"

#include "formats/base/buffer.h"

#include <bit>

namespace parts {
namespace {

/// What liblz4 made of a block. Its time goes with the sequences, and that of our encoders with the bytes or values.
struct LibraryResult {
    size_t sequences = 0;
    size_t sequence_bytes = 0; ///< Plain, on average.
    size_t percent = 0;        ///< Of the plain size.

    LibraryResult(std::string_view plain, std::string_view packed) : percent(100 * packed.size() / plain.size()) {
        const auto* at = reinterpret_cast<const uint8_t*>(packed.data());
        const auto read_length = [&at](size_t length) {
            for (bool goes_on = length == 15; goes_on; ++at) {
                length += *at;
                goes_on = *at == 255;
            }
            return length;
        };
        for (const uint8_t* const end = at + packed.size(); at < end; ++sequences) {
            const uint8_t token = *at++;
            const size_t literals = read_length(token >> 4);
            if (at += literals; at < end) {
                at += 2;
                read_length(token & 15);
            }
        }
        sequence_bytes = plain.size() / sequences;
    }

    /// Whether a sequence for every `stride` bytes, of which `key` match, is small enough. A few matches are longer.
    [[nodiscard]] bool allows(size_t stride, size_t key) const {
        return 100 * (3 + stride - key) <= (percent + 2) * stride;
    }
};

/// The bits in which some words of 8 bytes, from all over the block, differ.
uint64_t varying_bits(std::string_view plain) {
    uint64_t bits = 0;
    for (size_t at = 0; at + 8 <= plain.size(); at += 8 * 17)
        bits |= load<uint64_t>(plain.data() + at) ^ load<uint64_t>(plain.data());
    return bits;
}

void add_low_bytes(uint8_t width, const LibraryResult& library, std::vector<Lz4Encoder>& out) {
    const size_t items = library.sequence_bytes / width;
    const uint8_t key = items >= 3 ? 8 : library.sequence_bytes >= 10 ? 3 : 2;
    out.push_back({.function = encode_low_bytes, .stride = width, .key = key});
    if (key == 8)
        out.push_back({.function = encode_low_bytes, .stride = width, .key = 4});
}

void add_words(uint64_t varying, const LibraryResult& library, std::vector<Lz4Encoder>& out) {
    const auto phase = static_cast<uint8_t>(std::countr_zero(varying) / 8);
    if (varying == 0 || varying >> (8 * phase) >> 32 != 0)
        return;
    uint8_t key = 8;
    while (key > 5 && library.allows(8, key - 1))
        --key;
    const Lz4Encoder once{.function = encode_words, .phase = phase, .key = key};
    out.push_back(once);
    for (uint8_t longer = std::max<uint8_t>(key, 6); longer <= std::min(key + 1, 8); ++longer)
        out.push_back(
            {.function = encode_words, .phase = phase, .key = longer, .short_key = static_cast<uint8_t>(longer - 1)});
}

void add_frames(uint8_t width, const LibraryResult& library, std::vector<Lz4Encoder>& out) {
    for (uint8_t stride = 8; stride >= 6; stride -= width) {
        uint8_t key = stride;
        while (key > 4 && library.allows(stride, key - 1))
            --key;
        if (!library.allows(stride, key))
            return;
        if (width != 4)
            out.push_back({.function = encode_frames, .stride = stride, .key = key});
        if (width != 8)
            out.push_back({.function = encode_frames, .stride = stride, .key = key, .between = width});
        else if (key != 8)
            out.push_back({.function = encode_frames, .stride = stride, .key = 8});
    }
}

void add_strings(std::vector<Lz4Encoder>& out) {
    out.push_back({.function = encode_strings});
    out.push_back({.function = encode_strings, .key = 3});
    out.push_back({.function = encode_strings, .key = 4});
}

} // namespace

std::vector<Lz4Encoder> candidate_encoders(const PlainBlock& block, size_t item_bytes, std::string_view packed) {
    const LibraryResult library(block.bytes, packed);
    const auto width = static_cast<uint8_t>(item_bytes <= 32 ? item_bytes : 0);
    const bool is_number = width <= 8 && std::has_single_bit(width);
    const uint64_t varying = varying_bits(block.bytes);
    std::vector<Lz4Encoder> found;
    if (library.percent >= 99 && block.bytes.size() >= 256 << 10)
        found.push_back({.function = encode_literals});
    if (library.percent >= 95)
        for (const uint8_t acceleration : {16, 6})
            found.push_back({.function = encode_with_library, .stride = acceleration});
    if (library.sequence_bytes > 2000)
        return found;
    if (width != 0 && library.sequence_bytes < 100)
        found.push_back({.function = encode_runs, .stride = width});
    if (is_number && width > 1 && library.sequence_bytes < 100 && library.sequence_bytes >= 8 &&
        (varying & UINT64_MAX >> (64 - 8 * width)) < 256)
        add_low_bytes(width, library, found);
    if (width == 8 && library.sequence_bytes < 12)
        add_words(varying, library, found);
    if (is_number && (library.sequence_bytes < 12 || (library.sequence_bytes < 24 && library.percent > 60)))
        add_frames(width, library, found);
    if (is_number && library.sequence_bytes < 100 && library.sequence_bytes >= 2U * width + 2)
        found.push_back({.function = encode_runs, .stride = width, .key = 6});
    if (const size_t strings = block.value_ends.size(); strings != 0 && strings < 2 * library.sequences &&
                                                        library.sequences < 4 * strings && library.sequence_bytes >= 7)
        add_strings(found);
    if (width <= 1 && library.sequence_bytes >= 128)
        found.push_back({.function = encode_long_matches});
    return found;
}

} // namespace parts
