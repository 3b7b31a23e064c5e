#pragma once

#include "formats/column/column.h"

// Blocks in a scratch file that only this run reads back.

namespace parts {

/// Replaces the content of `out`.
void write_spilled(const Block& block, Bytes& out);
/// `like` has the same names and types.
Block read_spilled(const Bytes& packed, const Block& like);

} // namespace parts
