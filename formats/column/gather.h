#pragma once

#include "formats/column/column.h"

// The steps of Column::append_rows, for those who gather into something other than a Column.

namespace parts {

/// Appends these items of `width` bytes.
void gather_fixed(const Bytes& from, size_t width, std::span<const uint32_t> rows, Bytes& out);
/// Appends the ends that these rows have when they follow those of `out`. Returns their total length.
uint64_t gather_offsets(const uint64_t* from, std::span<const uint32_t> rows, Buffer<uint64_t>& out);
/// Appends the `total` bytes of these rows of a bytes layout.
void gather_bytes(const Column& from, std::span<const uint32_t> rows, uint64_t total, Bytes& out);

/// Like `take`, for a column that is no longer needed: the result has its very dictionaries, and no key is copied.
Column reorder(Column&& from, std::span<const uint32_t> rows);

} // namespace parts
