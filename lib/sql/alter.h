#pragma once

#include "lib/sql/create.h"

namespace parts {

enum class AlterKind : uint8_t {
    add_column,
    drop_column,
    rename_column,
    modify_column, ///< Also what the server queues for it: READ COLUMN.
    comment_column,
    clear_column,
    materialize_column,
    add_index,
    drop_index,
    clear_index,
    materialize_index,
    add_projection,
    drop_projection,
    clear_projection,
    materialize_projection,
    add_statistics,
    modify_statistics,
    drop_statistics,
    clear_statistics,
    materialize_statistics,
    add_constraint,
    drop_constraint,
    modify_ttl, ///< REMOVE TTL is this with no rules.
    materialize_ttl,
    modify_setting,
    reset_setting,
    modify_order_by,
    modify_sample_by, ///< REMOVE SAMPLE BY is this with no expression.
    modify_comment,
    modify_query,
    update,
    delete_rows,
    apply_deleted_mask,
    apply_patches,
    rewrite_parts,
    move_parts, ///< Any command that attaches, detaches, drops, copies or freezes whole parts, or schedules a view.
};

/// `IN PARTITION value`, or `IN PARTITION ID 'id'`.
struct PartitionClause {
    AstPtr value; ///< Null where the id is given.
    std::string id;
};

/// One command of an ALTER TABLE statement or of a mutation. Only the fields that its kind has are set.
struct AlterCommand {
    AlterKind kind = AlterKind::update;
    std::string text;      ///< As written, without parentheses around it.
    std::string name;      ///< Of the column, index, projection or constraint.
    std::string new_name;  ///< RENAME COLUMN.
    bool optional = false; ///< IF EXISTS, or IF NOT EXISTS.
    bool first = false;
    std::string after;

    ColumnClause column;          ///< ADD, MODIFY and COMMENT COLUMN: what the command states.
    std::string removed_property; ///< MODIFY COLUMN c REMOVE ..., in lower case.
    IndexClause index;
    ProjectionClause projection;
    ConstraintClause constraint;
    std::vector<std::string> names; ///< The columns of STATISTICS (none for ALL), or the settings to reset.
    std::vector<std::string> statistics;
    std::vector<TtlClause> ttl;
    std::vector<Setting> settings;
    std::vector<OrderItem> order_by;
    AstPtr sample_by;
    std::string value; ///< The text of MODIFY COMMENT or MODIFY QUERY.

    std::vector<TtlAssignment> assignments; ///< UPDATE.
    AstPtr where;                           ///< UPDATE and DELETE.
    std::optional<PartitionClause> partition;
};

/// Commands separated by commas, each with or without parentheses, as a mutation's file holds them once its escapes are
/// undone. Bad syntax is a usage Error.
std::vector<AlterCommand> parse_alter_commands(std::string_view text);

/// Changes the definition as the command does; commands on rows and parts leave it alone. Throws a usage Error where
/// ClickHouse would find a name missing or taken.
void apply_alter(CreateTable& table, const AlterCommand& command);

} // namespace parts
