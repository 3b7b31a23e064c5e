#pragma once

#include "lib/scan/definition_fit.h"
#include "lib/scan/zone_uses.h"

// A definition and a time zone are claims about the sources. Here they are held against what the sources show.

namespace parts {

std::optional<std::string> require_whole_key(const TableSnapshot& table, SourceSpan sources);

/// Refuses a given definition or a time zone that the sources or the server's metadata speak against.
/// Returns what is not known of the table, a sentence each.
std::vector<std::string> weigh_assumptions(const TableSnapshot& table, SourceSpan sources);

} // namespace parts
