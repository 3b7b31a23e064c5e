#include "formats/codec/lz4/encoders.h"
#include "formats/codec/lz4/sequence_writer.h"

namespace parts {

bool has_no_matches(std::string_view plain) {
    constexpr size_t samples = 8;
    const size_t sample_bytes = std::max(plain.size() / samples / 32, min_encoded_bytes);
    Bytes packed(lz4_bound(sample_bytes));
    for (size_t i = 0; i < samples; ++i) {
        const std::string_view sample = plain.substr((plain.size() - sample_bytes) / (samples - 1) * i, sample_bytes);
        if (Lz4Encoder{.function = encode_with_library, .stride = 1}.encode({sample}, packed.data()) < sample_bytes)
            return false;
    }
    return true;
}

void append_literals_head(size_t plain_bytes, Bytes& out) {
    out.reserve(out.size() + lz4_bound(plain_bytes) - plain_bytes);
    out.resize(SequenceWriter::write_token(out.end(), plain_bytes, 0) - out.data());
}

size_t encode_literals(const Lz4Encoder& /*how*/, const PlainBlock& block, char* out, Instructions /*instructions*/) {
    return has_no_matches(block.bytes) ? SequenceWriter(block.bytes, out).finish() : 0;
}

} // namespace parts
