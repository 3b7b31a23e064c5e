#include "formats/codec/method.h"

// Must agree with ClickHouse's CompressionCodecDelta.

namespace parts {
namespace {

void encode_delta(const Compressor::Step& step, std::string_view plain, Bytes& out) {
    const std::string_view items = write_head(step.width, plain, out);
    with_item_type("Delta", step.width, [items, target = out.extend(items.size())]<class T>(T previous) {
        for (size_t at = 0; at < items.size(); at += sizeof(T)) {
            const T item = load<T>(&items[at]);
            store<T>(target + at, item - previous);
            previous = item;
        }
    });
}

void decode_delta(std::string_view payload, std::span<char> plain) {
    const size_t width = read_head("Delta", payload, plain);
    if (payload.size() != plain.size())
        throw bad_payload("Delta");
    with_item_type("Delta", width, [payload, plain]<class T>(T item) {
        for (size_t at = 0; at < plain.size(); at += sizeof(T)) {
            item += load<T>(&payload[at]);
            store(&plain[at], item);
        }
    });
}

} // namespace

const CodecMethod delta_codec{.name = "Delta",
                              .byte = 0x92,
                              .max_expansion = 1,
                              .bind = bind_item_width,
                              .encode = encode_delta,
                              .decode = decode_delta};

} // namespace parts
