#pragma once

#include "formats/storage/storage.h"

namespace parts {

/// A packed part keeps all its files in this one, except its projections and the files that change later.
constexpr std::string_view packed_part_file = "data.packed";

/// `storage`, in which the members of the part's data.packed stand in its place. Reads the list of members.
Storage with_unpacked_part(const Storage& storage, const std::string& directory);

} // namespace parts
