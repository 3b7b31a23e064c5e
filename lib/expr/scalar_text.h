#pragma once

#include "lib/expr/value_text.h"

namespace parts {

/// The bare text of a fixed type that is not a FixedString or an Enum. It never needs escapes.
TextWriter scalar_writer(const Type& type, const ExprContext& context);

/// At least `width` digits, which is at most 20.
void put_padded(Bytes& out, uint64_t value, size_t width);
void put_hex_byte(Bytes& out, uint8_t byte, bool upper_case);
/// YYYY-MM-DD.
void put_date(Bytes& out, int64_t day);

/// Appends `text` with the quotes and escapes of a style.
void put_styled(Bytes& out, std::string_view text, TextStyle style);

} // namespace parts
