#pragma once

#include "formats/part/part.h"

// Settings that a server's configuration can give to every table, as far as the names of a part's streams show them.
// Each function gives nothing for a part that would look the same either way.

namespace parts {

/// share_nested_offsets
std::optional<bool> shows_shared_nested_sizes(const Part& part);
/// escape_variant_subcolumn_filenames
std::optional<bool> shows_escaped_variant_names(const Part& part);

/// Bounds on max_file_name_length.
struct NameLengths {
    size_t longest_plain = 0;
    size_t shortest_hashed = SIZE_MAX;
};
NameLengths shown_name_lengths(const Part& part);

} // namespace parts
