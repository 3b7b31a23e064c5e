#pragma once

#include "formats/column/aggregate/values.h"

// How the states that keep one value store it and choose it.

namespace parts {

/// One value in RowBinary form, which is never empty; or nothing yet.
using HeldValue = std::string;

/// The result is empty if the state holds no value, and valid as long as that of `read_row_binary`.
std::string_view read_held(ByteReader& in, const Type& type);
void skip_held(ByteReader& in, const Type& type);
void write_held(const HeldValue& value, const Type& type, Bytes& out);

enum class Preference : uint8_t { first, last, least, greatest };

bool replaces(Preference preference, const TypePtr& type, std::string_view offered, std::string_view held);
/// False where either is empty or a NaN.
bool held_equal(const TypePtr& type, std::string_view a, std::string_view b);

} // namespace parts
