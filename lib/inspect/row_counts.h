#pragma once

#include "lib/inspect/overview.h"

namespace parts {

/// Fills in the deleted and expired rows of the active parts, and their totals. Deleted rows are counted in the masks.
/// Whether none or all of a part's rows have expired is in its ttl.txt; for the parts in between, the TTL is computed
/// on a bounded sample of granules. A part that cannot be read stays uncounted.
void count_removable_rows(TableOverview& overview, const TableChanges& changes);

} // namespace parts
