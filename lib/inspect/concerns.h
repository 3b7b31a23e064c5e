#pragma once

#include "lib/inspect/remedy.h"

namespace parts {

/// Something about a table that needs attention.
struct Concern {
    std::string kind; ///< For programs: "too_many_parts".
    std::string text; ///< Whole sentences.
    Remedy remedy;
    bool is_about_space = false; ///< A data root lists it among what can be freed.
};

/// The most pressing first. None for parts that were named one by one.
std::vector<Concern> find_concerns(const TableOverview& overview, const TableRemedies& remedies);

} // namespace parts
