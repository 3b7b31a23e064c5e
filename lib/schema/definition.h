#pragma once

#include "formats/codec/codec.h"
#include "formats/column/aggregate/aggregate_function.h"
#include "lib/expr/expression.h"
#include "lib/schema/table_settings.h"
#include "lib/sql/create.h"

#include <unordered_map>

namespace parts {

// A table's definition bound to types. Its expressions read stored and hidden columns only: ALIAS and EPHEMERAL
// columns are replaced by their own expressions. What cannot be computed is bound as an opaque node, so that it stops
// only an operation that needs its values; see `type_of`.

constexpr std::string_view row_exists_column = "_row_exists";
/// Not one of ClickHouse's, and only in scratch files: 0 for a row of a part of level 0, and else a hash of its name.
constexpr std::string_view merged_source_column = "_merged source";
constexpr std::string_view block_number_column = "_block_number";
constexpr std::string_view block_offset_column = "_block_offset";
constexpr std::string_view part_offset_column = "_part_offset";
constexpr std::string_view parent_offset_column = "_parent_part_offset";

/// For a refusal that doubts a definition which is not confirmed.
constexpr std::string_view compare_schema_remedy =
    "compare the --schema file with SHOW CREATE TABLE; if it is right, add --trust-schema";

/// The type of one of the first four names above; null for any other.
TypePtr hidden_column_type(std::string_view name);

/// The refusal that names what keeps an opaque node from being computed.
Error obstacle_of(const Expr& opaque);
/// The expression's type. Refuses, naming the function, if its values cannot be computed.
const TypePtr& type_of(const Expr& expr);
/// The input columns of all these, each once, in order of first use.
std::vector<NameAndType> required_columns(const std::vector<ExprPtr>& expressions);

struct ColumnDefinition {
    std::string name;
    TypePtr type; ///< With an obstacle, a stand-in that has only the name.
    /// Why the type is unknown. Reading or writing the column throws it.
    std::optional<Error> obstacle;
    CodecChain codec;
    TableSettings settings;
    DefaultKind default_kind = DefaultKind::none;
    ExprPtr default_expression; ///< Of the column's type; null for the type's default.
    ExprPtr ttl;
};

enum class Engine : uint8_t {
    ordinary,
    replacing,
    collapsing,
    versioned_collapsing,
    summing,
    aggregating,
    coalescing,
    graphite,
};

struct EngineDefinition {
    Engine kind = Engine::ordinary;
    std::string name = "MergeTree"; ///< As declared.
    bool replicated = false;        ///< Replicated or Shared.
    std::string sign, version, is_deleted;
    std::vector<std::string> columns; ///< Summing and Coalescing: the list, with each Nested replaced by its members.
    std::string rollup_section;       ///< Graphite: the section of the server's configuration that has its rules.
    std::shared_ptr<const struct GraphiteRules> rollup; ///< Null if that section is out of sight.
};

struct KeyDefinition {
    AstList syntax;
    std::vector<ExprPtr> expressions;
    std::vector<bool> descending;
    std::vector<NameAndType> columns; ///< What the expressions read.

    [[nodiscard]] size_t size() const { return expressions.size(); }
    [[nodiscard]] bool empty() const { return expressions.empty(); }
    /// Refuses as `type_of` does.
    [[nodiscard]] std::vector<TypePtr> types() const;
};

/// What the type and its arguments mean is for lib/index to say.
struct SkipIndexDefinition {
    std::string name;
    std::string type; ///< As declared, in lower case.
    AstList arguments;
    bool implicit = false;
    KeyDefinition key;
    uint64_t granularity = 1;
    ExprContext context;
};

struct AggregateCall {
    std::string name; ///< Of the column that holds its states: `sumIf(k, greater(a, 1))`.
    AstPtr syntax;
    std::vector<ExprPtr> arguments;
    AggregateFunctionPtr function; ///< Null with an obstacle.
    std::optional<Error> obstacle;
};

/// `SET column = value`.
struct TtlSet {
    std::string column;
    std::vector<AggregateCall> aggregates;
    /// Of the column's type. Reads each aggregate's result under its name, and the first row's other columns.
    ExprPtr value;
};

struct TtlRule {
    TtlAction action = TtlAction::remove;
    ExprPtr expression;
    std::string text; ///< The expression as ttl.txt names it.
    ExprPtr where;
    CodecChain codec;
    size_t group_by_length = 0; ///< How many elements of the sorting key it groups by.
    std::vector<TtlSet> assignments;
};

struct TableDefinition;
using TableDefinitionPtr = std::shared_ptr<const TableDefinition>;

struct ProjectionDefinition {
    std::string name;
    ProjectionClause syntax;
    bool is_aggregate = false;
    bool stores_parent_offsets = false;
    bool commit_order = false;

    // Over the parent's rows. The stored columns are the values, then the aggregates' states.
    ExprPtr where;
    std::vector<ExprPtr> values; ///< Bare columns, or the GROUP BY keys.
    std::vector<AggregateCall> aggregates;
    std::vector<NameAndType> parent_columns; ///< What all three read, hidden columns included.
    /// Why it cannot be built from the parent's rows. Its stored parts may still merge; see `projection_table`.
    std::optional<Error> obstacle;

    /// The projection as a table: its stored columns, key, skip indexes and settings, and the plain or the
    /// Aggregating engine.
    TableDefinitionPtr table;
};

/// A case of the server's `compression` section, as it falls on one table.
struct CompressionRule {
    uint64_t min_part_bytes = 0;
    CodecChain codec;
};

struct TableDefinition {
    CreateTable syntax; ///< Empty in a projection.
    ExprContext context;
    /// False for one that the user gave, if neither the server's own is in sight nor the user vouches for it.
    bool is_confirmed = true;

    std::vector<ColumnDefinition> columns; ///< Stored, in table order, with Nested flattened.
    EngineDefinition engine;
    KeyDefinition sorting_key;
    KeyDefinition primary_key; ///< A prefix of the sorting key.
    KeyDefinition partition_key;
    ExprPtr sampling_key;
    /// Declared as MergeTree(date, key, granularity): parts have dates in their names.
    bool old_syntax = false;
    std::vector<SkipIndexDefinition> indexes;
    std::vector<TtlRule> ttl;
    std::vector<ProjectionDefinition> projections;
    TableSettings settings;
    std::vector<CompressionRule> compression_rules; ///< The last one that fits a part gives its default codec.

    std::unordered_map<std::string, size_t> positions;   ///< In `columns`.
    std::unordered_map<std::string, ExprPtr> aliases;    ///< ALIAS columns, cast to their types.
    std::unordered_map<std::string, ExprPtr> ephemerals; ///< EPHEMERAL columns, as their defaults.

    /// Null if there is none of that name.
    [[nodiscard]] const ColumnDefinition* find_column(const std::string& name) const;
    [[nodiscard]] const ProjectionDefinition* find_projection(std::string_view name) const;
    /// The stored, ALIAS and hidden columns, with opaque nodes allowed. Does not outlive the definition.
    [[nodiscard]] Scope scope() const;
};

/// Whether a server may change one of these key columns as it merges rows, and leave the index as it was.
bool merges_change(const TableDefinition& table, const std::vector<NameAndType>& key_columns);

/// What the command line and the server add to a definition.
struct BindOptions {
    ExprContext context;
    std::vector<Setting> settings;        ///< Override the table's own.
    std::vector<Setting> server_defaults; ///< Stand where the table states nothing.
    bool is_confirmed = true;
};

/// Throws a usage Error for a definition that ClickHouse would reject, and refuses an engine outside the MergeTree
/// family by name.
TableDefinitionPtr bind_table(CreateTable syntax, const BindOptions& options = {});
TableDefinitionPtr bind_table(std::string_view sql, const BindOptions& options = {});
/// Binds a skip index that the table does not declare.
SkipIndexDefinition bind_skip_index(const TableDefinition& table, const IndexClause& clause);
/// Binds a projection that the table does not declare.
ProjectionDefinition bind_projection(const TableDefinition& parent, ProjectionClause syntax);
/// `projection.table` for reading one of its stored parts, whose columns are `stored`. An aggregate projection takes
/// its types from them: those may come from an unknown function, or from another version's rules.
TableDefinitionPtr projection_table(const ProjectionDefinition& projection, const std::vector<NameAndType>& stored);

} // namespace parts
