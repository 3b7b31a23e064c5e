#pragma once

#include "lib/table/catalog.h"
#include "lib/table/path_search.h"

namespace parts {

/// In an Atomic database, `data/<database>/<table>` is a link that the server never follows: it goes to store/ by the
/// table's UUID. `cp -L` and the like turn the link into a second directory.
struct CopiedLink {
    std::string directory;
    std::string stored;         ///< The directory that the server uses.
    bool has_own_rows = false;  ///< No part in `stored` covers some of its parts.
    bool is_up_to_date = false; ///< Both have the same parts.

    /// Nothing for a proper directory, or in a copy that has no store/ and so is for reading only.
    static std::optional<CopiedLink> at(const std::string& directory, const DeclaredTable& table);
    /// Records in the table that was found there what this leaves unknown, and any damage.
    void mark(LocatedTable& located) const;
};

} // namespace parts
