#pragma once

#include "lib/sql/parser.h"

namespace parts {

/// The tables and views that are left once the statements have run in order. CREATE, ATTACH, ALTER, DROP, RENAME,
/// EXCHANGE and USE are followed, and all else is passed over.
std::vector<CreateTable> run_migrations(const std::vector<ScriptStatement>& statements);

} // namespace parts
