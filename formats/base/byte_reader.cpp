#include "formats/base/byte_reader.h"

namespace parts {

void ByteReader::flush_recording() {
    if (recording_ != nullptr)
        recording_->append(recorded_to_, position_ - recorded_to_);
}

bool ByteReader::next_chunk() {
    flush_recording();
    set_buffered(fetch());
    recorded_to_ = position_;
    return position_ != end_;
}

std::string_view ByteReader::take_some(uint64_t at_most) {
    if (at_end())
        throw damaged("the data ends too early");
    const std::string_view some = buffered().substr(0, at_most);
    position_ += some.size();
    return some;
}

void ByteReader::throw_impossible_length() const {
    throw damaged("a length is impossibly large");
}

uint64_t ByteReader::read_long_varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const auto byte = read<uint8_t>();
        value |= static_cast<uint64_t>(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    throw damaged("a variable-length number has more than 64 bits");
}

std::string ByteReader::read_string() {
    const uint64_t length = read_varint();
    std::string text;
    while (text.size() < length)
        text += take_some(length - text.size());
    return text;
}

void ByteReader::read_exact(char* out, size_t count) {
    for (size_t done = 0; done < count;) {
        const std::string_view some = take_some(count - done);
        std::memcpy(out + done, some.data(), some.size());
        done += some.size();
    }
}

void ByteReader::read_chunks(Bytes* out, uint64_t bytes) {
    while (bytes != 0) {
        const std::string_view some = take_some(bytes);
        if (out != nullptr)
            put_bytes(*out, some);
        bytes -= some.size();
    }
}

} // namespace parts
