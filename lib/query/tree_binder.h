#pragma once

#include "lib/query/plan_settings.h"
#include "lib/schema/definition.h"

#include <map>

namespace parts {

/// Marks what a subquery computes for the query around it. ClickHouse rewrites each SELECT by itself, so no rewrite
/// looks inside.
AstPtr seal(AstPtr node);

/// Expressions that are bound already and must stand in a syntax tree: the values of subqueries, and the conditions
/// that a JOIN or a UNION passes to its sources.
class EmbeddedExpressions {
public:
    /// `arguments` stand for the expression's required columns, in their order.
    AstPtr embed(ExprPtr expression, AstList arguments = {});
    /// Null unless `embed` made the node.
    [[nodiscard]] ExprPtr find(const Ast& node) const;

private:
    std::vector<ExprPtr> expressions_;
};

using Replacements = std::map<std::string, ExprPtr>;
/// `expr` with the named columns replaced, and its calls bound and folded anew.
ExprPtr replace_columns(const ExprPtr& expr, const Replacements& replacements, const Scope& scope);

/// The virtual columns that are the same for all rows of a part: _part, _partition_id and, in a partitioned table,
/// _partition_value.
std::vector<ExprPtr> part_constant_columns(const TableDefinition& table);
/// The table's columns and subcolumns, and the virtual ones. Does not outlive the table.
Scope query_scope(const TableDefinition& table);

/// Binds the resolved trees of a query to the table that it reads. Its arguments outlive it.
class TreeBinder {
public:
    TreeBinder(const TableDefinition& table, const EmbeddedExpressions& embedded, const PlanSettings& settings);
    TreeBinder(const TreeBinder&) = delete;
    TreeBinder& operator=(const TreeBinder&) = delete;

    /// After the rewrites that apply in every clause, with each sealed tree as a column, for further rewrites.
    ExprPtr bind_sealed(const AstPtr& node);
    /// Puts back what those columns stand for.
    [[nodiscard]] ExprPtr opened(const ExprPtr& expr) const;
    ExprPtr bind(const AstPtr& node) { return opened(bind_sealed(node)); }
    /// A name under which a later tree finds `value`.
    AstPtr name_for(ExprPtr value);

private:
    AstPtr with_pieces_named(const AstPtr& node);
    ExprPtr bind_embedded(const ExprPtr& expression, const AstList& arguments);

    const EmbeddedExpressions& embedded_;
    const PlanSettings& settings_;
    Scope scope_;
    Replacements named_, sealed_;
};

} // namespace parts
