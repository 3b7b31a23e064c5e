#pragma once

#include "formats/column/column.h"

// Hashes of values as a query sees them, whichever way a part has stored them. Sums of these tell whether two sets of
// rows are the same, in any order. They are never stored, so they may change from one version to the next.

namespace parts {

/// Whether 0 and -0 count as one value, as they do in a sorting key.
enum class SignedZeros : uint8_t { distinct, equal };

/// One for each row. LowCardinality, the order of a Map's entries and the bits of a NaN do not count, nor does the
/// order in which an aggregate state got its rows, if its function ignores that.
Buffer<uint64_t> hash_values(const Column& column, SignedZeros zeros = SignedZeros::distinct);
/// Extends the hash of each row by one more column's.
void extend_hashes(std::span<uint64_t> rows, std::span<const uint64_t> values);
/// One for each of the `rows` rows of these columns.
Buffer<uint64_t> hash_rows(std::span<const ColumnPtr> columns, size_t rows, SignedZeros zeros = SignedZeros::distinct);

/// Whether the type holds aggregate states whose bytes, and so whose hashes, can differ for the same rows.
bool has_unstable_states(const Type& type);

} // namespace parts
