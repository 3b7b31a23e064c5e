#pragma once

#include "formats/part/part.h"
#include "lib/expr/context.h"

#include <map>
#include <mutex>

namespace parts {

/// The changes of a lightweight UPDATE or DELETE. Its rows are read when first needed, and then kept in memory.
/// Threads may share one.
class PatchPart {
public:
    /// A row of the patch, and the row of a data part that it is for.
    struct Match {
        uint64_t row = 0;
        uint64_t version = 0;
        uint32_t patch_row = 0;
    };

    /// Reads the metadata. Refuses a patch of a format that is not known.
    PatchPart(const PartPlace& place, uint64_t index_granularity);

    [[nodiscard]] const PartName& name() const { return part_.name; }
    [[nodiscard]] std::vector<std::string> updated_columns() const;
    /// Whether it was written for this part or for one that went into it, and the part does not hold it yet.
    [[nodiscard]] bool is_pending_on(const PartName& part) const;

    /// In no order. By position while the patched part exists, and by block number and offset after it has merged.
    [[nodiscard]] const std::vector<Match>& matches(const Part& part) const;
    [[nodiscard]] const Column& values(const std::string& column) const;

private:
    struct Target {
        PartName name;
        uint64_t last_version = 0;
    };

    void read_targets();
    [[nodiscard]] std::span<const uint64_t> numbers(const std::string& column) const;
    [[nodiscard]] const std::map<PartName, std::vector<uint32_t>>& rows_by_target() const;
    void match_by_block(const Part& part, const std::vector<uint32_t>& rows, std::vector<Match>& found) const;

    Part part_;
    std::vector<Target> targets_; ///< In name order.
    mutable std::recursive_mutex mutex_;
    mutable std::map<std::string, Column> columns_;
    mutable std::map<PartName, std::vector<uint32_t>> rows_by_target_;
    mutable std::map<PartName, std::vector<Match>> matches_;
};

/// What some patches make of one column of one part, the newest winning. Threads may share one.
class PatchedRows {
public:
    struct Source {
        std::shared_ptr<const PatchPart> patch;
        std::string column; ///< Its name when the patch was written.
    };

    PatchedRows(std::vector<Source> sources, ExprContext context)
        : sources_(std::move(sources)), context_(std::move(context)) {}

    /// `rows` are the column's values in `part` from `first_row` on.
    [[nodiscard]] ColumnPtr apply(const Part& part, uint64_t first_row, ColumnPtr rows) const;

private:
    void resolve(const Part& part, const TypePtr& type) const;

    std::vector<Source> sources_;
    ExprContext context_;
    mutable std::mutex mutex_;
    mutable std::vector<uint64_t> rows_; ///< Ascending.
    mutable Column values_;              ///< One for each of `rows_`. It has no type until they are resolved.
};

/// `column`, with `values` in the given rows.
Column with_rows_replaced(const Column& column, std::span<const uint32_t> rows, const Column& values);

} // namespace parts
