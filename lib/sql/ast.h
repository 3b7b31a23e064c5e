#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parts {

enum class AstKind : uint8_t { literal, identifier, function, lambda, asterisk, subquery };
enum class LiteralKind : uint8_t { null, boolean, integer, floating, string };

struct Ast;
struct Select;
using SelectPtr = std::shared_ptr<const Select>;
using AstPtr = std::shared_ptr<const Ast>;
using AstList = std::vector<AstPtr>;

/// A SQL expression in function form. Syntax becomes the functions that ClickHouse makes of it:
///
/// | written                    | tree                                        |
/// |----------------------------|---------------------------------------------|
/// | a + b, a AND b AND c, -a   | plus(a, b), and(a, b, c), negate(a)         |
/// | (a, b), [a, b], a[i], a.1  | tuple, array, arrayElement, tupleElement    |
/// | CAST(a AS T), a::T         | CAST(a, 'T')                                |
/// | a BETWEEN b AND c          | and(greaterOrEquals(a, b), lessOrEquals(a, c)) |
/// | INTERVAL 1 DAY             | toIntervalDay(1)                            |
/// | CASE                       | multiIf or caseWithExpression               |
/// | a IN (1, 2), a IN (1)      | in(a, tuple(1, 2)), in(a, 1)                |
/// | count(*), count(DISTINCT a)| count(), countDistinct(a)                   |
struct Ast {
    AstKind kind = AstKind::literal;
    LiteralKind literal = LiteralKind::null;
    /// A function that was written as an operator or with brackets, which matters only to its text.
    bool is_operator = false;
    /// literal: "NULL", "true", "false", decimal digits with any minus sign (within Int64 or UInt64; anything larger
    /// is floating), a float for strtod, or a string's bytes. identifier: the name, its parts joined by dots.
    /// function: the name, in ClickHouse's letter case where SQL ignores case. subquery: its text.
    std::string text;
    /// Of a lambda: its body alone. Of an asterisk: the identifiers or the regular expression after EXCEPT.
    AstList arguments;
    /// The first list of `quantile(0.9)(x)`. Of a lambda: its identifiers. Of an asterisk: the call COLUMNS(...) if its
    /// text is "COLUMNS", then an aliased expression for each REPLACE and a lambda for each APPLY.
    AstList parameters;
    std::string alias;
    std::string qualifier; ///< Of an asterisk: the `t` of `t.*`.
    SelectPtr query;       ///< Of a subquery.
    uint32_t depth = 1;
    uint32_t size = 1; ///< In nodes, with a shared one counted each time that it is reached.

    [[nodiscard]] bool is_call(std::string_view name) const { return kind == AstKind::function && text == name; }
};

/// No parsed tree is deeper, so code may recurse over one.
constexpr uint32_t max_expression_depth = 1000;
/// Nor is one larger. This is ClickHouse's own max_expanded_ast_elements.
constexpr uint32_t max_expression_size = 500'000;

AstPtr make_literal(LiteralKind kind, std::string text);
AstPtr make_identifier(std::string name);
/// Throws a usage Error if the result is deeper than the limit.
AstPtr make_function(std::string name, AstList arguments, AstList parameters = {});
/// A copy of `node` with other arguments.
AstPtr with_arguments(const Ast& node, AstList arguments);
AstPtr with_alias(const AstPtr& node, std::string alias);
/// The elements of a tuple, or else the expression alone.
AstList tuple_elements(const AstPtr& node);

/// The name that ClickHouse gives the expression's column, ignoring aliases: `plus(k, 1)`, `quantile(0.9)(k)`.
std::string canonical_text(const Ast& node);
/// The expression as SHOW CREATE and ttl.txt spell it, without its own alias: `d + toIntervalDay(1)`.
std::string formatted_text(const Ast& node);
/// The identifiers in `node`, each once, in order of appearance, except those that a lambda binds.
std::vector<std::string> identifiers_in(const Ast& node);

struct Setting {
    std::string name;  ///< In lower case.
    std::string value; ///< Without quotes; true and false become "1" and "0".
};

/// An element of ORDER BY, in a query or a sorting key.
struct OrderItem {
    AstPtr expression;
    bool descending = false;
    bool has_modifier = false; ///< COLLATE, WITH FILL or NULLS FIRST.
    bool collated = false;
    bool nulls_first = false;
};

/// What follows FROM or JOIN: a name, a subquery or a table function. A query without FROM has none of them.
struct TableSource {
    std::string database, name, alias;
    SelectPtr query;
    AstPtr function;
    std::vector<std::string> column_names; ///< Replace the subquery's own, by position.
    bool final = false;
    AstPtr sample, sample_offset;
};

enum class JoinKind : uint8_t { inner, left, right, full, cross, paste };
enum class JoinStrictness : uint8_t { all, any, semi, anti, asof };

struct Join {
    JoinKind kind = JoinKind::inner;
    JoinStrictness strictness = JoinStrictness::all;
    TableSource source;
    AstPtr on;
    AstList using_columns;
};

enum class SetOperation : uint8_t { union_all, union_distinct, intersect, except };

/// A SELECT, or a set operation, which has only `branches`. Absent clauses are null or empty.
struct Select {
    SetOperation operation = SetOperation::union_all;
    std::vector<SelectPtr> branches;

    AstList with;                          ///< Expressions with aliases.
    std::vector<TableSource> with_queries; ///< Each under its `name`.
    AstList inherited;                     ///< Aliases of enclosing queries, for names that are no column here.
    bool distinct = false;
    AstList columns;
    TableSource from;
    std::vector<Join> joins;
    AstPtr prewhere, where;
    AstList group_by;
    bool group_by_all = false;
    std::string group_modifier; ///< "ROLLUP", "CUBE" or "GROUPING SETS".
    bool with_totals = false;
    AstPtr having;
    std::vector<OrderItem> order_by;
    AstList limit_by;
    AstPtr limit, offset; ///< The offset of LIMIT BY counts as one.
    bool with_ties = false;
    AstList array_join;
    /// A window function appears as `over(n)(f(x), keys...)`, where the first n keys are those of PARTITION BY.
    bool has_window = false;
    std::vector<Setting> settings;
    AstPtr qualify;
};

} // namespace parts
