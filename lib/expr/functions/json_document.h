#pragma once

#include "formats/base/buffer.h"

#include <optional>
#include <string>
#include <vector>

namespace parts {

/// A value of a JSON text. Members keep their order and may repeat a key, because ClickHouse's functions see both.
struct JsonValue {
    enum class Kind : uint8_t { null, boolean, int64, uint64, floating, string, array, object };

    Kind kind = Kind::null;
    std::string key;  ///< In its object.
    std::string text; ///< A string's content; of other scalars, what was written.
    std::vector<JsonValue> items;

    [[nodiscard]] bool is_number() const { return kind >= Kind::int64 && kind <= Kind::floating; }
};

/// Nothing unless the whole text is valid JSON.
std::optional<JsonValue> parse_json_document(std::string_view text);
/// Writes a value without spaces, and with numbers and escapes as ClickHouse spells them.
void write_json_value(const JsonValue& value, Bytes& out);

/// Resolves the escapes of a string that ends at its first unescaped quote, and moves `text` past that quote.
std::optional<std::string> read_json_string(std::string_view& text);

} // namespace parts
