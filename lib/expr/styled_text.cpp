#include "lib/expr/scalar_text.h"
#include "lib/expr/text_columns.h"

#include <algorithm>
#include <array>
#include <bit>

namespace parts {
namespace {

using ByteVector [[gnu::vector_size(16)]] = uint8_t;

/// The first position from `at` on whose byte `Escapes` suspects, or the size.
template <class Escapes>
size_t next_suspect(const Bytes& bytes, size_t at) {
    for (; at < bytes.size(); at += sizeof(ByteVector)) {
        const auto [low, high] =
            std::bit_cast<std::array<uint64_t, 2>>(Escapes::suspects(load<ByteVector>(bytes.data() + at)));
        if ((low | high) != 0)
            return std::min(bytes.size(), at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8);
    }
    return bytes.size();
}

/// For each byte, the letter that follows its backslash, or 0.
constexpr std::array<char, 256> escape_letters(std::string_view bytes, std::string_view letters) {
    std::array<char, 256> table{};
    for (size_t i = 0; i < bytes.size(); ++i)
        table[static_cast<uint8_t>(bytes[i])] = letters[i];
    return table;
}

// Each kind of escapes says which bytes may need one, for a byte or a vector. `put` writes the start of `rest`, and
// returns how much it took.

struct NoEscapes {
    static auto suspects(auto bytes) { return decltype(bytes){}; }
    static size_t put(std::string_view /*rest*/, Bytes& /*out*/) { return 0; }
};

struct BackslashEscapes {
    static auto suspects(auto bytes) { return bytes <= '\r' || bytes == '\\' || bytes == '\''; }
    static size_t put(std::string_view rest, Bytes& out) {
        static constexpr auto letters = escape_letters({"\b\f\n\r\t\0\\'", 8}, "bfnrt0\\'");
        const char letter = letters[static_cast<uint8_t>(rest[0])];
        if (letter != 0)
            out.push_back('\\');
        out.push_back(letter != 0 ? letter : rest[0]);
        return 1;
    }
};

struct CsvEscapes {
    static auto suspects(auto bytes) { return bytes == '"'; }
    static size_t put(std::string_view /*rest*/, Bytes& out) {
        put_bytes(out, "\"\"");
        return 1;
    }
};

struct JsonEscapes {
    static auto suspects(auto bytes) {
        return bytes < ' ' || bytes == '\\' || bytes == '/' || bytes == '"' || bytes == 0xE2;
    }
    static size_t put(std::string_view rest, Bytes& out) {
        static constexpr auto letters = escape_letters("\b\f\n\r\t\\/\"", "bfnrt\\/\"");
        const auto byte = static_cast<uint8_t>(rest[0]);
        if (letters[byte] != 0) {
            out.push_back('\\');
            out.push_back(letters[byte]);
        } else if (byte < ' ') {
            put_bytes(out, "\\u00");
            put_hex_byte(out, byte, true);
        } else if (rest.starts_with("\u2028") || rest.starts_with("\u2029")) {
            put_bytes(out, rest[2] == '\xA8' ? "\\u2028" : "\\u2029");
            return 3;
        } else {
            out.push_back(rest[0]);
        }
        return 1;
    }
};

/// One search runs over the bytes of all rows, since most hold nothing to escape. `quote` is 0 for none.
template <class Escapes>
Column escaped_texts(const Column& strings, char quote) {
    const Bytes& bytes = strings.data;
    const size_t rows = strings.size();
    const size_t width = strings.type->layout == Layout::fixed ? strings.type->width : 0;
    size_t suspect = next_suspect<Escapes>(bytes, 0);
    Column out(simple_type(TypeId::String));
    out.data.reserve(bytes.size() + (quote != 0 ? 2 * rows : 0));
    if (suspect == bytes.size() && quote == 0 && width == 0) {
        put_bytes(out.data, view(bytes));
        out.offsets = strings.offsets;
        return out;
    }
    size_t at = 0;
    const auto copy_up_to = [&](size_t end) {
        if (end != at)
            copy_padded(out.data.extend(end - at), bytes.data() + at, end - at);
        at = end;
    };
    uint64_t* const ends = out.offsets.extend(rows);
    for (size_t row = 0; row < rows; ++row) {
        const size_t end = width != 0 ? at + width : strings.offsets[row + 1];
        if (quote != 0)
            out.data.push_back(quote);
        for (; suspect < end; suspect = next_suspect<Escapes>(bytes, at)) {
            copy_up_to(suspect);
            at += Escapes::put({bytes.data() + at, end - at}, out.data);
        }
        copy_up_to(end);
        if (quote != 0)
            out.data.push_back(quote);
        ends[row] = out.data.size();
    }
    return out;
}

/// Calls `use` with the escapes of a style, and with its quote or 0.
template <class Use>
auto with_escapes_of(TextStyle style, Use use) {
    switch (style) {
    case TextStyle::plain: return use(NoEscapes(), '\0');
    case TextStyle::escaped: return use(BackslashEscapes(), '\0');
    case TextStyle::quoted: return use(BackslashEscapes(), '\'');
    case TextStyle::csv: return use(CsvEscapes(), '"');
    default: return use(JsonEscapes(), '"');
    }
}

} // namespace

Column styled_texts(const Column& strings, TextStyle style) {
    return with_escapes_of(style,
                           [&]<class Escapes>(Escapes, char quote) { return escaped_texts<Escapes>(strings, quote); });
}

void put_styled(Bytes& out, std::string_view text, TextStyle style) {
    with_escapes_of(style, [&]<class Escapes>(Escapes, char quote) {
        if (quote != 0)
            out.push_back(quote);
        for (size_t at = 0; at < text.size();) {
            if (Escapes::suspects(static_cast<uint8_t>(text[at])))
                at += Escapes::put(text.substr(at), out);
            else
                out.push_back(text[at++]);
        }
        if (quote != 0)
            out.push_back(quote);
    });
}

} // namespace parts
