#pragma once

#include "lib/install/write_options.h"

namespace parts {

struct MaterializedPart {
    PartName name;
    std::string path;
    PartName source;
    uint64_t rows = 0;
    std::vector<std::string> built;   ///< The projections that were missing or broken.
    std::vector<std::string> dropped; ///< Those left out: undeclared, or broken and not asked for.
};

struct ProjectionChoice {
    std::vector<std::string> names; ///< To build wherever they are missing or broken.
    bool repairs = false;           ///< Any other broken projection is built again too, or else dropped.
};

struct MaterializeResult {
    std::vector<MaterializedPart> parts;
    std::vector<std::string> notices;
};

/// Writes each selected part again with these projections whole. The parent's files are verified and hard-linked
/// or copied, and decoded anew only where a change is pending on them. In place, a part that needs nothing is left
/// alone, and the others get a higher data version, as after MATERIALIZE PROJECTION.
MaterializeResult materialize_projections(const TableSnapshot& found, const ProjectionChoice& choice,
                                          const WriteOptions& options);

} // namespace parts
