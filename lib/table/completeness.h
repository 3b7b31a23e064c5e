#pragma once

#include "lib/table/snapshot.h"

// Whether what can be seen of a table is enough for a command that reads it.

namespace parts {

/// Why a table that was asked for as a whole may have more parts than are listed.
std::optional<Error> why_parts_may_be_missing(const TableSnapshot& table);
/// The same, or why the selected parts may show other values than SELECT would.
std::optional<Error> why_rows_may_be_wrong(const TableSnapshot& table);
/// For a command that has --allow-partial: nothing if that was given, and otherwise `why` with it in the remedy.
std::optional<Error> unless_partial_is_allowed(const TableSnapshot& table, std::optional<Error> why);

/// The parts that lie near the table and are not of it, a phrase each: detached ones, and a data root's FREEZE copies.
std::vector<std::string> parts_beside_table(const TableSnapshot& table);
/// The names in a data root's shadow/.
std::vector<std::string> frozen_copies(const std::string& data_root);

} // namespace parts
