#pragma once

#include "formats/part/part_writer.h"
#include "lib/rows/merge/window.h"

namespace parts {

/// Writes a window's strings or arrays straight from the sources' blocks into the result's, so that each is copied
/// once. `sources` has the streams of each slice, and the writer has `flat_streams`. Returns false, and has read
/// nothing, if the window takes the rows of a source out of their order.
bool move_values(const Window& window, std::span<const FlatStreams> sources, ColumnWriter& writer);

} // namespace parts
