#pragma once

#include "lib/install/write_options.h"

namespace parts {

/// Refuses sources that may not hold the table's rows: those of an unfinished transaction, those whose pending changes
/// cannot be applied, and those with a column that the table has no place for. The sources have their
/// changes attached as far as the options reach, and wait for the same mutation. Returns notices of what stays pending.
std::vector<std::string> require_current(const TableSnapshot& table, const TableChanges& changes,
                                         const Sources& sources, const WriteOptions& options, bool applies_ttl = false);

/// For a remedy: the options that let a write lose these columns.
std::string flags_to_drop(std::vector<std::string> columns);

} // namespace parts
