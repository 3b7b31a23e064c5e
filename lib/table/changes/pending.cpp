#include "lib/table/changes/pending.h"

namespace parts {

void attach_pending_changes(const TableSnapshot& /*table*/, std::span<Part> /*parts*/) {}

} // namespace parts
