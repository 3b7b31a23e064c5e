#pragma once

#include "formats/base/byte_reader.h"

#include <functional>

// The forms that a segment of a token's row numbers takes.

namespace parts {

/// Row numbers that ascend strictly.
using Postings = std::span<const uint32_t>;
using PostingsVisitor = std::function<void(Postings)>;

enum class PostingForm : uint8_t { varints, roaring, bitpacked, bitpacked_with_index };

/// The rows in one block of the bitpacked form.
constexpr size_t packed_block_rows = 128;

void write_postings(PostingForm form, Postings rows, Bytes& out);
/// Visits a bounded number of rows at a time. Only varints need to be told their `count`.
void read_postings(PostingForm form, uint64_t count, ByteReader& in, const PostingsVisitor& visit);

} // namespace parts
