#pragma once

#include "lib/table/origin.h"
#include "lib/table/snapshot.h"

namespace parts {

/// Sets the table's time zone, and binds its definition with the server's MergeTree defaults.
void bind_with_server_defaults(TableSnapshot& table, const ServerView& server, const OpenOptions& opening);
/// Once all parts are listed: adds the compression and rollup rules to the definition, and fills in `configured`.
void finish_server_defaults(TableSnapshot& table, const TableOrigin& origin);

} // namespace parts
