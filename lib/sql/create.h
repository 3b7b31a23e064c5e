#pragma once

#include "lib/sql/ast.h"

namespace parts {

struct Error;

enum class DefaultKind : uint8_t { none, default_value, materialized, alias, ephemeral };

struct ColumnClause {
    std::string name;
    std::string type;             ///< For parse_type; empty if only the default gives it.
    std::optional<bool> nullable; ///< A NULL or NOT NULL modifier.
    DefaultKind default_kind = DefaultKind::none;
    AstPtr default_expression;
    std::string codec; ///< What stands inside CODEC(...): "Delta(4), ZSTD(1)".
    AstPtr ttl;
    std::string comment;
    std::vector<std::string> statistics;
    std::vector<Setting> settings;
};

struct IndexClause {
    std::string name;
    AstList expressions; ///< A tuple is given as its elements.
    std::string type;    ///< In lower case.
    AstList arguments;
    std::optional<uint64_t> granularity;
};

struct ProjectionClause {
    std::string name;
    /// `INDEX a, b TYPE basic` is given as `SELECT _part_offset ORDER BY a, b`. A tuple in ORDER BY is given as its
    /// elements.
    Select query;
    std::string index_type;        ///< Of the INDEX form; otherwise empty.
    std::vector<Setting> settings; ///< WITH SETTINGS.
};

struct ConstraintClause {
    std::string name;
    AstPtr expression;
    bool assumed = false;
};

enum class TtlAction : uint8_t { remove, recompress, move_to_disk, move_to_volume, group_by };

struct TtlAssignment {
    std::string column;
    AstPtr expression;
};

struct TtlClause {
    AstPtr expression;
    TtlAction action = TtlAction::remove;
    AstPtr where;
    std::string codec;       ///< recompress: as in ColumnClause.
    std::string destination; ///< The disk or volume.
    AstList group_by;
    std::vector<TtlAssignment> assignments;
};

/// CREATE or ATTACH of a table or a view, as written. Keys are given as their elements, `tuple()` as
/// none; a PRIMARY KEY in the column list is moved to `primary_key`.
struct CreateTable {
    std::string database, name, uuid;
    bool if_not_exists = false;
    bool is_view = false;              ///< A materialized one. A plain view has the engine "View".
    std::string query;                 ///< The SELECT of a view, or of CREATE ... AS SELECT.
    std::string model_database, model; ///< The table after AS, whose structure this one takes.
    std::string inner_uuid;            ///< A view's TO INNER UUID.
    std::string target;                ///< A view's TO table.

    std::vector<ColumnClause> columns;
    std::vector<IndexClause> indexes;
    std::vector<ProjectionClause> projections;
    std::vector<ConstraintClause> constraints;

    std::string engine; ///< Empty without an ENGINE clause.
    AstList engine_arguments;
    AstList partition_by;
    std::optional<std::vector<OrderItem>> order_by, primary_key;
    AstPtr sample_by;
    std::vector<TtlClause> ttl;
    std::vector<Setting> settings;
    std::string comment;
    /// Why a later ALTER could not be followed, which leaves the definition unknown.
    std::shared_ptr<const Error> fault;
};

} // namespace parts
