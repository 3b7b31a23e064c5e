#pragma once

#include "lib/sql/ast.h"
#include "lib/sql/create.h"

namespace parts {

// Each function takes text as users save it: with a byte order mark, CRLF, comments or a final semicolon. Bad syntax
// is a usage Error that gives the line and column.

AstPtr parse_expression(std::string_view text);
Select parse_select(std::string_view text);

/// The tables and views that the statements of `text` leave, as `MigratedSchema` follows those of `up_statements`.
std::vector<CreateTable> parse_create_tables(std::string_view text);
/// The same, for a text that must hold exactly one.
CreateTable parse_create_table(std::string_view text);

/// `INDEX name expression TYPE ...`.
IndexClause parse_index(std::string_view text);
/// `[[ALTER TABLE t ADD] PROJECTION] name (SELECT ...)`, or the SELECT alone, which leaves the name empty.
ProjectionClause parse_projection(std::string_view text);

/// One statement of a script.
struct ScriptStatement {
    std::string text;
    size_t line = 1, column = 1; ///< Where it starts.
};

struct ScriptComment {
    std::string text; ///< Without the marks around it.
    size_t line = 1;
    /// The position of the statement that it stands in, above or at the end of; past the last if there is none.
    size_t statement = 0;
};

/// Splits at semicolons.
std::vector<ScriptStatement> split_script(std::string_view text, std::vector<ScriptComment>* comments = nullptr);
/// Errors give their place in the script.
Select parse_select(const ScriptStatement& statement);

} // namespace parts
