#pragma once

#include "lib/expr/value_text.h"

namespace parts {

/// The bare text of a fixed type that is not a FixedString or an Enum. It never needs escapes.
Column scalar_texts(const Column& column, const ExprContext& context);

/// At least `width` digits, which is at most 20.
void put_padded(Bytes& out, uint64_t value, size_t width);
void put_hex_byte(Bytes& out, uint8_t byte, bool upper_case);

/// The rows of a bytes layout or a FixedString, with the quotes and escapes of a style.
Column styled_texts(const Column& strings, TextStyle style);
/// Appends one such text.
void put_styled(Bytes& out, std::string_view text, TextStyle style);

} // namespace parts
