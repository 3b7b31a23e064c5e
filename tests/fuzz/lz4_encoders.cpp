// An encoder with its settings, then steps that build a block of up to some hundred KB. Whatever the block, liblz4 must
// decode the result, and neither the instructions nor the bytes after the block may change it.

#include "formats/base/buffer.h"
#include "formats/codec/lz4/encoders.h"
#include "tests/fuzz/target.h"

#include <lz4.h>

#include <array>
#include <random>
#include <string>
#include <vector>

namespace parts {
namespace {

Lz4Encoder take_encoder(std::string_view& input) {
    std::string_view settings = input.substr(0, 5);
    input.remove_prefix(settings.size());
    const auto from = [&](int least, int most) {
        return static_cast<uint8_t>(least + take_byte(settings) % (most - least + 1));
    };
    switch (from(0, 6)) {
    case 0: return {.function = encode_runs, .stride = from(1, 32), .key = from(0, 8)};
    case 1: return {.function = encode_low_bytes, .stride = static_cast<uint8_t>(1 << from(1, 3)), .key = from(1, 8)};
    case 2: {
        const Lz4Encoder once{.function = encode_words, .phase = from(0, 7), .key = from(5, 8)};
        return {once.function, 0, once.phase, once.key, from(0, 1) == 0 ? uint8_t{0} : from(5, 8)};
    }
    case 3: {
        const uint8_t stride = from(4, 8);
        return {.function = encode_frames, .stride = stride, .key = from(4, stride), .between = from(0, stride - 1)};
    }
    case 4: return {.function = encode_strings, .key = from(0, 4)};
    case 5: return {.function = encode_long_matches};
    default: return {.function = encode_literals};
    }
}

/// Each step appends items with some random bits, or repeats what came before. The block is cut at any byte.
std::string build_block(std::string_view steps, std::minstd_rand& random) {
    constexpr size_t most_bytes = 200'000;
    const size_t width = size_t{1} << take_byte(steps) % 4;
    const unsigned shift = take_byte(steps) % width * 8;
    const size_t cut = take_byte(steps);
    std::string block(2 * width, '\0');
    while (steps.size() >= 3 && block.size() < most_bytes) {
        const uint8_t kind = take_byte(steps);
        const size_t items = (take_byte(steps) + size_t{1}) << kind % 8;
        const size_t argument = take_byte(steps);
        const size_t distance = std::min(block.size(), width * ((argument + 1) << kind / 16 % 8));
        for (size_t i = 0; i < items; ++i) {
            const uint64_t noise = uint64_t{random()} << 40 ^ uint64_t { random() } << 20 ^ random();
            std::array<char, 8> item{};
            store(item.data(), (noise & UINT64_MAX >> (63 - argument % 64)) << shift);
            if ((kind & 8) != 0)
                block.copy(item.data(), width, block.size() - distance);
            block.append(item.data(), width);
        }
    }
    block.resize(std::max(block.size(), min_encoded_bytes + cut) - cut);
    return block;
}

/// The buffers have just the promised room, so that a sanitizer sees a byte too many.
std::vector<char> encoded(const Lz4Encoder& encoder, std::string_view block, std::span<const uint32_t> ends,
                          char padding, Instructions instructions) {
    std::vector<char> padded(block.size() + buffer_padding, padding);
    block.copy(padded.data(), block.size());
    std::vector<char> out(lz4_bound(block.size()) + buffer_padding);
    const size_t size = encoder.encode({{padded.data(), block.size()}, ends}, out.data(), instructions);
    require(size <= lz4_bound(block.size()));
    out.resize(size);
    return out;
}

/// liblz4 takes an offset of 0 and matches near the end, which the format forbids and other decoders do not take.
void require_strict_form(std::span<const char> packed, size_t plain_bytes) {
    size_t at = 0;
    const auto length = [&](size_t total) {
        for (uint8_t more = total == 15 ? 255 : 0; more == 255; total += more)
            more = packed[at++];
        return total;
    };
    for (size_t done = 0;;) {
        const uint8_t token = packed[at++];
        const size_t literals = length(token >> 4);
        done += literals;
        if (at += literals; at == packed.size())
            return;
        require(done + 12 <= plain_bytes && load<uint16_t>(&packed[std::exchange(at, at + 2)]) != 0);
        done += 4 + length(token & 15);
        require(done + 5 <= plain_bytes);
    }
}

} // namespace

void fuzz(std::string_view input) {
    const Lz4Encoder encoder = take_encoder(input);
    std::minstd_rand random(take_byte(input));
    const size_t longest_string = take_byte(input) + 1;
    const std::string block = build_block(input, random);
    std::vector<uint32_t> ends;
    for (size_t end = 1; end <= block.size(); end += 1 + random() % longest_string)
        ends.push_back(end);

    const std::vector<char> packed = encoded(encoder, block, ends, block.back(), best_instructions());
    require(packed == encoded(encoder, block, ends, static_cast<char>(~block.back()), Instructions::portable));
    if (packed.empty())
        return;
    std::string plain(block.size(), '\0');
    const auto size = static_cast<int>(plain.size());
    require(LZ4_decompress_safe(packed.data(), plain.data(), static_cast<int>(packed.size()), size) == size);
    require(plain == block);
    require_strict_form(packed, block.size());
}

} // namespace parts
