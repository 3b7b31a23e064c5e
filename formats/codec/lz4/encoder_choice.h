#pragma once

#include "formats/base/buffer.h"
#include "formats/codec/lz4/encoders.h"

namespace parts {

/// An encoder that has done as well as liblz4 on some blocks of a stream. Any thread may use a copy.
struct ProvenEncoder {
    Lz4Encoder encoder{.function = encode_with_library, .stride = 1};
    /// A block that packs to a share outside these holds other data than those did.
    double least_share = 0;
    double most_share = 2;

    /// Appends an LZ4 block. Where the data has changed, it is the smaller of the encoder's and liblz4's.
    void append(const PlainBlock& block, Bytes& out) const;
};

/// Chooses the fastest encoder for one stream that writes at most 1% more than liblz4. It sees the blocks in their
/// order and reads no clock, so the bytes depend on neither the threads nor the processor.
class EncoderChoice {
public:
    /// `item_bytes` is 0 if the stream is not made of equal items.
    explicit EncoderChoice(size_t item_bytes) : item_bytes_(item_bytes) {}

    /// Counts a block. If it returns true, the block must pass `judge` before the next is counted.
    bool wants_to_judge(size_t plain_bytes);
    /// Appends an LZ4 block, and may choose anew.
    void judge(const PlainBlock& block, Bytes& out);
    /// Whether the next blocks may have use for their `value_ends`.
    [[nodiscard]] bool wants_value_ends() const { return has_own_encoder_ || blocks_ + 2 >= next_trial_; }
    /// For all other blocks.
    [[nodiscard]] const ProvenEncoder& chosen() const { return chosen_; }

private:
    void choose(const PlainBlock& block, std::string_view by_library);

    size_t item_bytes_;
    ProvenEncoder chosen_;
    bool has_own_encoder_ = false;
    uint64_t blocks_ = 0;
    uint64_t next_trial_ = 2; ///< A trial costs more than a stream of two blocks could gain.
    uint64_t pause_ = 16;     ///< After a trial that liblz4 won.
};

} // namespace parts
