#pragma once

#include "lib/schema/definition.h"
#include "lib/schema/expand_aliases.h"

// The steps of bind_table.

namespace parts {

/// An expression that refuses, for `obstacle`, to be computed.
ExprPtr opaque_expr(std::string name, std::string obstacle, std::vector<ExprPtr> arguments = {});
/// Binds and, given a type, casts. Where that fails the result is opaque, whatever the cause: a server has
/// dictionaries and functions of its own that an operation here may never need.
ExprPtr bind_leniently(const Ast& ast, const Scope& scope, const TypePtr& type = nullptr);
ExprPtr reference_to(const ColumnDefinition& column);
ColumnDefinition column_of_unknown_type(std::string name, std::string type_name, Error obstacle);
void add_column(TableDefinition& table, ColumnDefinition column);

KeyDefinition make_key(AstList syntax, std::vector<ExprPtr> expressions, std::vector<bool> descending = {});
/// The ALIAS columns as written. Indexes and projections use them without a cast to the declared type.
AliasMap alias_columns(const CreateTable& syntax);

void bind_columns(TableDefinition& table);
/// Also turns the arguments of the old MergeTree(date, key, granularity) syntax into clauses of `table.syntax`.
void bind_engine(TableDefinition& table);
void bind_skip_indexes(TableDefinition& table);

bool calls_aggregate(const Ast& node);
AggregateCall bind_aggregate_call(const AstPtr& call, const Scope& scope);

} // namespace parts
