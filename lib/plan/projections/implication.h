#pragma once

#include "lib/query/query.h"

// ClickHouse compares a projection's WHERE, as it is written, with the query's filter after its rewrites.
// Agrees with doesQueryFilterImplyProjectionWhere.
namespace parts {

/// The conjuncts of the projection's WHERE; none if it has none.
AstList where_conjuncts(const ProjectionDefinition& projection);
/// Whether `conjunct` has the same functions and columns as `written`, and constants of the same values.
bool is_written_as(const ExprPtr& conjunct, const Ast& written, const Scope& scope);
/// What in `written` keeps every query from matching it; empty if nothing does.
std::string never_matched_piece(const AstPtr& written);

} // namespace parts
