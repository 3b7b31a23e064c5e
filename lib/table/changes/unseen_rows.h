#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// Why SELECT may not show the rows that a part stores, for a reason other than the table's known mutations and patch
/// parts: a transaction, a delete bitmap, or a RENAME COLUMN that cannot be seen. Nothing if there is no sign of any.
/// The last counts only `is_for_select`: a command that writes has its own rule for columns that the table lacks.
std::optional<Error> why_rows_are_not_as_stored(const TableSnapshot& table, const Part& part, bool is_for_select);

} // namespace parts
