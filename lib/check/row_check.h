#pragma once

#include "formats/part/part.h"
#include "lib/check/finding.h"
#include "lib/schema/definition.h"

#include <functional>

namespace parts {

/// Some consecutive rows of a part, deleted ones included. They lie within one granule.
struct RowBatch {
    Block block; ///< Never empty.
    uint64_t first_row = 0;
    size_t granule = 0;
};

/// A test of a part's rows. All tests of a part share one reading of it.
/// A method throws a damaged Error for the fault that it finds, and any other Error for what it cannot tell.
/// Either ends the test.
class RowCheck {
public:
    RowCheck(FindingKind finding_kind, std::vector<NameAndType> needed_columns)
        : kind(finding_kind), columns(std::move(needed_columns)) {}
    virtual ~RowCheck() = default;

    virtual void add(const RowBatch& batch) = 0;
    /// After the last row, if all were read.
    virtual void finish() {}

    FindingKind kind;
    /// What each batch has: a stored column in its stored type, or any column in the table's.
    std::vector<NameAndType> columns;

    // Set by the scan.
    std::optional<Error> fault;
    bool has_passed = false;
};

using RowChecks = std::vector<std::unique_ptr<RowCheck>>;

/// What is known of a part's table besides its definition.
struct CheckContext {
    /// Nothing has confirmed that the definition's time zone is the server's.
    bool zone_is_assumed = false;
    /// A mutation may be about to rename or drop stored columns, which are then not the table's of the same name.
    bool columns_may_change = false;
    bool types_may_change = false; ///< The same, or a mutation may be about to convert them.
    /// Told from any thread of each further share of the part that has been read. May be empty.
    std::function<void(double)> advance;

    /// Whether the expression's values could be others on the server.
    [[nodiscard]] bool doubts(const Expr& expr) const;
    [[nodiscard]] bool doubts(const std::vector<ExprPtr>& expressions) const;
};

/// Stands for a disagreement that another time zone could explain.
Error zone_doubt(const std::string& subject);

/// Whether the part stores each of these columns in its present type. What was derived from a column that has been
/// added or changed since cannot be derived again.
bool stores_as_declared(const Part& part, const std::vector<NameAndType>& columns);

/// `columns`, and _row_exists if the part stores it.
std::vector<NameAndType> with_row_mask(const Part& part, std::vector<NameAndType> columns);
/// Less the rows that its _row_exists column, if it has one, marks as deleted.
Block live_rows(const Block& block);

} // namespace parts
