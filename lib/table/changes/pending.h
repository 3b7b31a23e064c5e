#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// Sets `Part::pending` on the parts that a mutation or a patch part has yet to change.
void attach_pending_changes(const TableSnapshot& table, std::span<Part> parts);

} // namespace parts
