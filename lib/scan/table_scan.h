#pragma once

#include "lib/scan/bound_scan.h"

namespace parts {

/// The rows of a table's selected parts, part by part and in stored order, with their pending changes. One part is
/// loaded at a time, except under FINAL. Without a definition, the parts must agree on the names of the columns.
class TableScan final : public RowSource {
public:
    /// `table` outlives the scan.
    TableScan(const TableSnapshot& table, ScanRequest request);

    std::optional<Block> next() override;
    /// False until a part with rows has been opened, unless these are a table's own rows under its definition.
    [[nodiscard]] bool knows_columns() const { return bound_ != nullptr; }
    [[nodiscard]] const std::vector<NameAndType>& columns() const { return bound_->columns(); }
    [[nodiscard]] const BoundScan& bound() const { return *bound_; }

private:
    void open(const PartPlace& place);
    void open_final();
    void require_confirmed_values(std::span<const Part* const> parts) const;
    void bind_to_stored_columns();

    const TableSnapshot& table_;
    ScanRequest request_;
    TableChanges changes_;
    std::vector<PartPlace> places_;
    size_t opened_ = 0;
    bool as_stored_;
    std::unique_ptr<BoundScan> bound_;
    std::shared_ptr<const ColumnList> bound_columns_;
    Part part_;
    std::vector<Part> final_parts_;
    std::unique_ptr<RowSource> rows_;
};

/// The selected places in these partitions, or all for none. Throws a usage Error for an id that no part has.
std::vector<PartPlace> places_in_partitions(const FoundTable& table, const std::vector<std::string>& partitions);

} // namespace parts
