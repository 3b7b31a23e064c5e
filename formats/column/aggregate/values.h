#pragma once

#include "formats/base/byte_reader.h"
#include "formats/base/wide_integer.h"
#include "formats/column/column.h"

#include <array>

// Single values as aggregate functions see them. No type here holds LowCardinality.

namespace parts {

/// An integer of up to 64 bits, extended by its sign. For a float, its bits.
uint64_t load_word(const Type& type, std::string_view bytes);
/// Any number, with a Decimal's scale applied.
double load_double(const Type& type, std::string_view bytes);

/// Every row of a column as uint64_t, Int256, double or float.
template <class Number>
Buffer<Number> load_numbers(const Column& column);

/// The type in which ClickHouse sums values of `type`. Anything but a number comes back as it is.
TypePtr sum_type(const TypePtr& type);

bool fits_in_nullable(const Type& type);
/// Integers and floats, and the Enums, Date and DateTime that ClickHouse handles as such.
bool is_basic_number(const Type& type);
/// Whether ClickHouse holds a value as one stretch of bytes: fixed widths, String, and an Array of a fixed width.
bool is_contiguous(const Type& type);
/// That stretch.
std::string_view contiguous_bytes(const Column& column, size_t row);

/// The form in which ClickHouse hashes any value, and stores it in a set. It differs from RowBinary in that lengths
/// take 64 bits and strings end with a zero byte.
void write_flat(const Column& column, size_t row, Bytes& out);
void flat_to_row_binary(const Type& type, ByteReader& in, Bytes& out);
bool has_flat_form(const Type& type);

/// As `compare_rows`, for two values in RowBinary form.
int compare_values(const TypePtr& type, std::string_view a, std::string_view b);

/// Orders the keys of a map.
struct ValueOrder {
    using is_transparent = void;
    const TypePtr* type = nullptr;
    bool operator()(std::string_view a, std::string_view b) const { return compare_values(*type, a, b) < 0; }
};

/// One value in RowBinary form, valid until this thread's next call of either function.
std::string_view row_binary_of(const Column& column, size_t row);
std::string_view read_row_binary(ByteReader& in, const Type& type);

/// CRC-32C of one word, without the usual inversions.
uint32_t crc32c_word(uint32_t crc, uint64_t word);
/// The hashes by which ClickHouse's tables place a number and a string.
uint32_t crc32c_number(std::string_view bytes);
uint32_t table_hash_of_text(std::string_view text);
/// The XOR of a value's 64-bit words.
uint64_t fold_words(std::string_view bytes);

} // namespace parts
