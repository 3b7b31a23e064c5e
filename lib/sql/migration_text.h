#pragma once

#include "lib/sql/parser.h"

// SQL files as golang-migrate, goose, dbmate, Flyway and dbt leave them.
namespace parts {

/// The statements of a script without its down sections. Also reads SHOW CREATE output in which the client has escaped
/// line ends and quotes.
std::vector<ScriptStatement> up_statements(std::string_view text);

/// The files that `paths` stand for. A folder gives the .sql files at any depth below it, in the natural order of their
/// names. Files that are named one after another keep their order, unless their names start with version numbers.
/// With `are_migrations`, the files that undo a migration are left out.
std::vector<std::string> sql_files(const std::vector<std::string>& paths, bool are_migrations);

} // namespace parts
