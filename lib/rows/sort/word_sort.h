#pragma once

#include "formats/base/buffer.h"

namespace parts {

/// Sorts distinct words that differ in bits [low_bit, high_bit) or else already stand in order.
/// A few ascending runs are merged; anything else is sorted by radix. `scratch` is overwritten.
void sort_words(Buffer<uint64_t>& words, unsigned low_bit, unsigned high_bit, Buffer<uint64_t>& scratch);

} // namespace parts
