#pragma once

#include "lib/scan/zone_uses.h"
#include "lib/table/snapshot.h"

namespace parts {

/// For work that computes `uses` on the rows of `sources`. Refuses a time zone that their indexes contradict. Refuses
/// this machine's also unless they confirm it: in every other zone that they allow, all those values are the same.
void require_fitting_zone(const TableSnapshot& table, SourceSpan sources, const ZoneUses& uses);

} // namespace parts
