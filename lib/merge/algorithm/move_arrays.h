#pragma once

#include "formats/part/part_writer.h"
#include "lib/rows/merge/window.h"

namespace parts {

/// Writes a window's rows of an Array column by copying each once, from its source's block to the result's.
/// `sources` has the streams of each slice, and the writer has a `flat_array`. Returns false, and has read nothing, if
/// the window takes the rows of a source out of turn.
bool move_arrays(const Window& window, std::span<const FlatArrayStreams> sources, ColumnWriter& writer);

} // namespace parts
