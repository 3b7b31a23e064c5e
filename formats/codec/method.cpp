#include "formats/codec/method.h"

#include "formats/column/types/type.h"

#include <bit>
#include <charconv>

namespace parts {

Error bad_payload(std::string_view codec) {
    return Error::damaged("a block does not decode as " + std::string(codec));
}

Error unsuitable_codec(const CodecStep& declared, const Type& items) {
    return Error::refused("the codec " + declared.name + " does not apply to " + items.name,
                          "check the column's CODEC in the table definition");
}

std::optional<int> codec_argument(const CodecStep& declared, size_t position, int low, int high) {
    if (position >= declared.arguments.size())
        return std::nullopt;
    const std::string& text = declared.arguments[position];
    int value = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc{} || end != text.data() + text.size() || value < low || value > high)
        throw Error::usage("the codec " + declared.name + " takes a number from " + std::to_string(low) + " to " +
                           std::to_string(high) + ", not " + text);
    return value;
}

Compressor::Step bind_item_width(const CodecStep& declared, const Type* items) {
    const auto usable = [](size_t width) { return std::has_single_bit(width) && width <= 8; };
    const size_t natural = usable(items->width) ? items->width : 1;
    const size_t width = codec_argument(declared, 0, 1, 8).value_or(natural);
    if (!usable(width))
        throw Error::usage("the codec " + declared.name + " takes a width of 1, 2, 4 or 8");
    return {.width = static_cast<uint8_t>(width)};
}

std::string_view write_head(size_t width, std::string_view plain, Bytes& out) {
    const size_t loose = plain.size() % width;
    put(out, static_cast<uint8_t>(width));
    put(out, static_cast<uint8_t>(loose));
    put_bytes(out, plain.substr(0, loose));
    return plain.substr(loose);
}

size_t read_head(std::string_view codec, std::string_view& payload, std::span<char>& plain) {
    if (payload.size() < 2 || payload[0] == 0)
        throw bad_payload(codec);
    const size_t width = static_cast<uint8_t>(payload[0]);
    // Servers of some years leave the second byte unset, so the count comes from the size.
    const size_t loose = plain.size() % width;
    if (payload.size() < 2 + loose)
        throw bad_payload(codec);
    payload.copy(plain.data(), loose, 2);
    payload.remove_prefix(2 + loose);
    plain = plain.subspan(loose);
    return width;
}

} // namespace parts
