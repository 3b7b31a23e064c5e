#pragma once

#include "lib/sql/alter.h"
#include "lib/sql/token_cursor.h"

#include <functional>

// The grammar's rules, shared by the parser's files. Each reads from the cursor and leaves it after what it read.
namespace parts::grammar {

/// How tightly an operator binds.
enum class Binding : uint8_t {
    any,
    conditional,
    disjunction,
    conjunction,
    negation,
    null_test,
    between,
    comparison,
    concatenation,
    sum,
    product,
    sign,
};

/// An expression whose operators all bind tighter than `above`.
AstPtr expression(TokenCursor& in, Binding above = Binding::any);
/// With an optional `AS name`.
AstPtr aliased_expression(TokenCursor& in);
/// Aliased expressions separated by commas, up to and including `closer`.
AstList expressions_until(TokenCursor& in, std::string_view closer);
/// An expression without operators around it.
AstPtr operand(TokenCursor& in);
/// Whether the word at the cursor is followed by what follows an operand, and so is no keyword here.
bool is_used_as_name(const TokenCursor& in);
AstPtr call(TokenCursor& in);
/// `function` over the window that follows OVER.
AstPtr window_call(TokenCursor& in, AstPtr function);
/// Reads an optional WINDOW clause. The result writes out the named windows in an expression.
std::function<AstPtr(const AstPtr&)> window_clause(TokenCursor& in);
AstPtr number(TokenCursor& in, bool negative);
AstPtr operator_call(std::string name, AstList operands);
/// "toIntervalDay" for "day", "DAYS" or "dd"; empty for what is no unit.
std::string interval_function(std::string_view unit);

std::string type(TokenCursor& in);
Setting setting(TokenCursor& in);
std::vector<Setting> settings(TokenCursor& in);
OrderItem order_item(TokenCursor& in, bool may_have_alias = false);
/// The elements of a sorting key: one, or several in parentheses, each with its direction.
std::vector<OrderItem> sorting_key(TokenCursor& in);
Select select(TokenCursor& in);
/// `first` with any UNION, INTERSECT and EXCEPT that follow it.
Select set_operations(TokenCursor& in, Select first);

/// A database, which may be empty, and a table.
std::pair<std::string, std::string> qualified_name(TokenCursor& in);
std::string column_name(TokenCursor& in);
void cluster_name(TokenCursor& in);
ColumnClause column_declaration(TokenCursor& in);
IndexClause index_clause(TokenCursor& in, std::string name);
ConstraintClause constraint_clause(TokenCursor& in);
TtlClause ttl_clause(TokenCursor& in);
/// Up to the end of the statement.
std::vector<AlterCommand> alter_commands(TokenCursor& in);
ProjectionClause projection_body(TokenCursor& in);
/// Nothing if the statement does not define a table or a view.
std::optional<CreateTable> create_table(TokenCursor& in);

} // namespace parts::grammar
