#pragma once

#include "formats/part/part.h"
#include "lib/check/finding.h"
#include "lib/schema/definition.h"

namespace parts {

/// What checking one part and its projections gives.
struct PartVerdict {
    std::vector<Finding> findings; ///< Their `part` is left empty.
    bool is_broken = false;        ///< The part itself, whatever its projections' state.
    bool can_salvage = false;
    std::optional<uint64_t> rows;
    uint64_t bytes = 0;
    /// Equal for parts whose listed files are equal. Nothing without checksums.txt.
    std::optional<Hash128> content;
    std::vector<std::string> projections; ///< Those it has or lists, whole or not.
    std::vector<std::string> broken_projections;
};

enum class CheckDepth : uint8_t {
    sizes, ///< Loads the metadata and compares the files' sizes, as a server does when it starts.
    full,
};

/// `table` is null if the definition is unknown. Never throws for damage.
PartVerdict check_part(const PartPlace& place, const TableDefinition* table, CheckDepth depth);

} // namespace parts
