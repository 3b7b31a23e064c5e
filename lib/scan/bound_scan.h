#pragma once

#include "lib/rows/row_source.h"
#include "lib/scan/request.h"
#include "lib/table/snapshot.h"

namespace parts {

class Pruner;

/// A request bound to a table's columns, or to those that some parts store.
class BoundScan {
public:
    /// With `as_stored`, for parts that have its columns, whatever the definition says. `table` outlives the scan.
    /// Throws a usage Error for an unknown name, and refuses what cannot be computed.
    BoundScan(const TableSnapshot& table, const ScanRequest& request, const Part* as_stored);
    ~BoundScan();

    [[nodiscard]] const std::vector<NameAndType>& columns() const { return columns_; }
    /// What gives each of the columns.
    [[nodiscard]] const std::vector<ExprPtr>& values() const { return values_; }
    /// Null for all rows.
    [[nodiscard]] const ExprPtr& condition() const { return condition_; }
    /// False if the name alone rules the part out, so that it need not even load.
    [[nodiscard]] bool may_select(const PartName& part) const;
    /// The part's rows in stored order. The part and this object outlive the result.
    [[nodiscard]] std::unique_ptr<RowSource> open(const Part& part) const;
    /// What FINAL leaves of these parts, in key order. They and this object outlive the result.
    [[nodiscard]] std::unique_ptr<RowSource> open_final(const std::vector<const Part*>& parts) const;

private:
    class Reader;
    class FinalReader;

    /// What some expressions read.
    struct Inputs {
        std::vector<std::string> from_rows;
        std::vector<NameAndType> constants;
    };
    [[nodiscard]] Inputs inputs_of(const std::vector<ExprPtr>& expressions) const;
    /// Filters the rows that were read, and computes the columns.
    [[nodiscard]] Block select_from(Block input) const;
    [[nodiscard]] Scope make_scope(const ExprContext& context) const;

    const TableDefinition* definition_; ///< Null for parts as they are stored.
    std::shared_ptr<const ColumnList> stored_;
    DeletedRows deleted_;
    std::vector<NameAndType> columns_;
    std::vector<ExprPtr> values_;
    ExprPtr condition_; ///< May be null.
    Inputs all_inputs_, condition_inputs_;
    std::unique_ptr<Pruner> pruner_; ///< May be null.
};

/// The columns of a part that are not hidden ones.
std::vector<NameAndType> visible_columns(const Part& part);
std::vector<std::string> stored_column_names(const TableDefinition& table);

} // namespace parts
