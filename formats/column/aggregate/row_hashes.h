#pragma once

#include "formats/column/aggregate/family.h"

// How the functions that count distinct rows reduce a row to a key.

namespace parts {

enum class UniqInput : uint8_t {
    number,      ///< One value of up to 64 bits.
    wide_number, ///< A UUID or a wider integer.
    text,        ///< String, FixedString or IPv6.
    composite,   ///< Anything else, or several arguments.
};

/// Refuses arguments that cannot be hashed.
UniqInput uniq_input(const AggregateRequest& call);

/// A word for each row: a number itself, and a hash of anything else.
Buffer<uint64_t> row_words(UniqInput input, Arguments arguments);
/// The low `width` bytes of each word.
Bytes narrow_words(const Buffer<uint64_t>& words, size_t width);
/// 16 bytes of SipHash for each row.
Bytes row_sip_hashes(UniqInput input, Arguments arguments);

} // namespace parts
