#pragma once

#include "lib/table/snapshot.h"

// A definition and a time zone are claims about the sources. Here they are held against what the sources show.

namespace parts {

using SourceSpan = std::span<const Part* const>;

/// Refuses a definition whose keys do not fit the files of `source`.
void require_matching_keys(const TableDefinition& table, const Part& source);

/// Refuses a given sorting key under which a source that has been through the engine's rule still repeats a key: the
/// true key is longer, and a merge would fold rows that differ. Returns a warning where a source only suggests it.
std::optional<std::string> require_whole_key(const TableSnapshot& table, SourceSpan sources);

/// Refuses a time zone, or a given definition, under which a sample of the sources' own index entries would have been
/// others. Returns what the user should know of the assumptions that remain, a sentence each.
std::vector<std::string> weigh_assumptions(const TableSnapshot& table, SourceSpan sources);

} // namespace parts
