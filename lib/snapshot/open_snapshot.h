#pragma once

#include "lib/table/server_tables.h"

namespace parts {

/// The tables of a snapshot file. Their parts load as stored ones do, and refuse to open a file that was left out.
ServerTables open_snapshot(const std::string& path, const OpenOptions& options);

} // namespace parts
