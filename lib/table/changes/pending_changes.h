#pragma once

#include "formats/part/part.h"
#include "lib/schema/definition.h"

#include <set>

namespace parts {

class PatchedRows;

/// One thing to do to every batch of a part's rows. The steps of a part run in order, on shared columns.
struct ChangeStep {
    enum class Kind : uint8_t {
        assign, ///< Each of `columns` gets its `values`, all computed from the rows as they were.
        reset,  ///< The one column gets the value of a column that the part lacks and that has no default expression.
        patch,  ///< The one column gets the values that patch parts hold for some of its rows.
    };
    Kind kind = Kind::assign;
    std::vector<std::string> columns;
    std::vector<ExprPtr> values;
    ExprPtr where; ///< Null for all rows. With a condition, deleted rows are passed over.
    std::shared_ptr<const PatchedRows> patched;
    std::string origin; ///< For messages: the mutation's command.
};

/// How the cause of an Error begins, where this command of a mutation fails on a row.
inline std::string stuck_mutation_cause(const std::string& command) {
    return "the mutation " + command + " is stuck: ";
}

/// What stands between a part's stored bytes and its rows.
struct PendingChanges {
    TableDefinitionPtr table; ///< May be null.
    /// The position of each stored column that still counts, by the name it has now.
    std::unordered_map<std::string, size_t> stored;
    std::vector<ChangeStep> steps;
    /// The columns whose values come from the part or from a step, and not from their defaults.
    std::set<std::string> supplied;
    /// The columns whose values are not those that the part stores under their names.
    std::set<std::string> changed;
    bool asks_for_projections = false; ///< MATERIALIZE PROJECTION is among them.
    /// Why the rows cannot be known. Reading any column throws it.
    std::optional<Error> obstacle;

    /// The data version of a part that holds these changes, and the mutation files and patch parts that they are from.
    int64_t version = 0;
    std::vector<std::string> mutations, patches;
};

/// Where the part stores the column that now has this name. Nothing if it never did, or the column was dropped since.
std::optional<size_t> stored_position(const Part& part, const std::string& name);
/// Where the part stores, as one Nested column, the member that has this name in a flattened table.
std::optional<size_t> enclosing_nested(const Part& part, const std::string& name);
/// Whether the column's values come from the part or from a pending change, rather than from its default.
bool supplies_column(const Part& part, const std::string& name);
/// Whether the part's own files and indexes may say something else of this column than its rows do.
bool is_changed(const Part& part, const std::string& name);
/// Whether the part's own files and indexes hold the column's values, under this name and in this type.
bool is_stored_as_declared(const Part& part, const NameAndType& column);
bool are_stored_as_declared(const Part& part, std::span<const NameAndType> columns);
/// The stored columns whose values the table has no place for. One that a pending mutation drops is not among them.
std::vector<std::string> undeclared_columns(const Part& part, const TableDefinition& table);
/// Whether some of the part's rows may be deleted, so that _row_exists must be read.
bool has_row_mask(const Part& part);

} // namespace parts
