#include "formats/codec/method.h"

namespace parts {

const CodecMethod none_codec{
    .name = "NONE",
    .byte = 0x02,
    .general_purpose = true,
    .max_expansion = 1,
    .bind = [](const CodecStep&, const Type*) { return Compressor::Step{}; },
    .encode = [](const Compressor::Step&, std::string_view plain, Bytes& out) { put_bytes(out, plain); },
    .decode =
        [](std::string_view payload, std::span<char> plain) {
            if (payload.size() != plain.size())
                throw bad_payload("NONE");
            payload.copy(plain.data(), plain.size());
        },
};

} // namespace parts
