#include "formats/codec/lz4/encoder_choice.h"

#include "formats/codec/lz4/candidates.h"

#include <lz4.h>

#include <algorithm>

namespace parts {
namespace {

/// On less, an encoder spends its gain on clearing its tables.
constexpr size_t min_chosen_bytes = 16 << 10;
/// Candidates are first tried on this much of a large block.
constexpr size_t sample_bytes = 96 << 10;
/// A chosen encoder is watched for changed data this often, and held against liblz4 this often anyway.
constexpr uint64_t blocks_between_looks = 8;
constexpr uint64_t least_blocks_between_trials = 64;
constexpr uint64_t most_blocks_between_trials = 256;
constexpr uint64_t longest_pause = 256;

constexpr Lz4Encoder library_encoder = ProvenEncoder{}.encoder;

/// Valid until `buffer` changes. Empty if the encoder declines.
std::string_view encode_into(Bytes& buffer, const Lz4Encoder& encoder, const PlainBlock& block) {
    buffer.resize(lz4_bound(block.bytes.size()));
    return {buffer.data(), encoder.encode(block, buffer.data())};
}

size_t append_encoded(const Lz4Encoder& encoder, const PlainBlock& block, Bytes& out) {
    const size_t start = out.size();
    const size_t size = encoder.encode(block, out.extend(lz4_bound(block.bytes.size())));
    out.resize(start + size);
    return size;
}

bool is_small_enough(size_t size, size_t by_library) {
    return size != 0 && size <= by_library + by_library / 100;
}

double share_of(size_t size, const PlainBlock& block) {
    return static_cast<double>(size) / static_cast<double>(block.bytes.size());
}

bool is_expected(const ProvenEncoder& proven, size_t size, const PlainBlock& block) {
    return size != 0 && share_of(size, block) >= proven.least_share && share_of(size, block) <= proven.most_share;
}

void expect_also(ProvenEncoder& proven, size_t size, size_t by_library, const PlainBlock& block) {
    // Where an encoder is well ahead, the data must change more for liblz4 to overtake it.
    const double lead = std::min(1.0, 1.1 * static_cast<double>(size) / static_cast<double>(by_library));
    proven.least_share = std::min(proven.least_share, share_of(size, block) * 0.97 * lead);
    proven.most_share = std::max({proven.most_share, share_of(size, block) * 1.03, share_of(by_library, block)});
}

} // namespace

size_t encode_with_library(const Lz4Encoder& how, const PlainBlock& block, char* out, Instructions /*instructions*/) {
    const auto size = static_cast<int>(block.bytes.size());
    return LZ4_compress_fast(block.bytes.data(), out, size, LZ4_compressBound(size), how.stride);
}

void ProvenEncoder::append(const PlainBlock& block, Bytes& out) const {
    if (block.bytes.size() < min_chosen_bytes) {
        append_encoded(library_encoder, block, out);
        return;
    }
    const size_t size = append_encoded(encoder, block, out);
    if (is_expected(*this, size, block))
        return;
    Bytes buffer;
    if (const std::string_view other = encode_into(buffer, library_encoder, block); size == 0 || other.size() < size) {
        out.resize(out.size() - size);
        put_bytes(out, other);
    }
}

bool EncoderChoice::wants_to_judge(size_t plain_bytes) {
    if (plain_bytes < min_chosen_bytes)
        return false;
    ++blocks_;
    return blocks_ >= next_trial_ || (has_own_encoder_ && blocks_ % blocks_between_looks == 0);
}

void EncoderChoice::judge(const PlainBlock& block, Bytes& out) {
    const size_t size = has_own_encoder_ ? append_encoded(chosen_.encoder, block, out) : 0;
    if (blocks_ < next_trial_ && is_expected(chosen_, size, block))
        return;
    Bytes buffer;
    const std::string_view by_library = encode_into(buffer, library_encoder, block);
    next_trial_ = blocks_ + std::clamp(blocks_, least_blocks_between_trials, most_blocks_between_trials);
    if (is_small_enough(size, by_library.size()))
        return expect_also(chosen_, size, by_library.size(), block);
    out.resize(out.size() - size);
    put_bytes(out, by_library);
    choose(block, by_library);
    if (!has_own_encoder_)
        next_trial_ = blocks_ + std::exchange(pause_, std::min(4 * pause_, longest_pause));
}

void EncoderChoice::choose(const PlainBlock& block, std::string_view by_library) {
    const std::vector<Lz4Encoder> candidates = candidate_encoders(block, item_bytes_, by_library);
    const PlainBlock sample{block.bytes.substr(0, sample_bytes), block.value_ends};
    const bool has_sample = !candidates.empty() && block.bytes.size() > 2 * sample_bytes;
    Bytes buffer;
    const size_t sample_by_library = has_sample ? encode_into(buffer, library_encoder, sample).size() : 0;
    chosen_ = {};
    has_own_encoder_ = false;
    for (const Lz4Encoder& candidate : candidates) {
        if (has_sample &&
            !is_small_enough(encode_into(buffer, candidate, sample).size(), sample_by_library * 101 / 100))
            continue;
        if (const size_t size = encode_into(buffer, candidate, block).size();
            is_small_enough(size, by_library.size())) {
            chosen_ = {.encoder = candidate, .least_share = 2, .most_share = 0};
            expect_also(chosen_, size, by_library.size(), block);
            has_own_encoder_ = true;
            return;
        }
    }
}

} // namespace parts
