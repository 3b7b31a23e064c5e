#pragma once

#include "formats/part/part.h"
#include "lib/expr/context.h"

#include <list>
#include <map>
#include <mutex>
#include <set>

namespace parts {

/// Keeps what has been read of a table's patches, but only for the partitions that were last at work: one for each
/// thread. Threads may share it.
class RecentPatches {
public:
    /// Returns what `slot` still points to, or else what `make` gives. The caller holds a lock on `slot`.
    template <class T>
    std::shared_ptr<T> get(const std::string& partition, std::weak_ptr<T>& slot, auto make) {
        std::shared_ptr<T> value = slot.lock();
        if (!value)
            slot = value = make();
        keep(partition, value);
        return value;
    }

private:
    void keep(const std::string& partition, std::shared_ptr<const void> value);

    std::mutex mutex_;
    std::list<std::pair<std::string, std::set<std::shared_ptr<const void>>>> partitions_; ///< The latest first.
};

/// The changes of a lightweight UPDATE or DELETE. Its rows are read when they are needed. Threads may share one.
class PatchPart {
public:
    /// A row of the patch, and the row of a data part that it is for.
    struct Match {
        uint64_t row = 0;
        uint64_t version = 0;
        uint32_t patch_row = 0;
    };

    /// Reads the metadata. Refuses a patch of a format that is not known.
    PatchPart(const PartPlace& place, uint64_t index_granularity, std::shared_ptr<RecentPatches> recent);

    [[nodiscard]] const PartName& name() const { return part_.name; }
    [[nodiscard]] std::vector<std::string> updated_columns() const;
    /// Whether it was written for this part or for one that went into it, and the part does not hold it yet.
    [[nodiscard]] bool is_pending_on(const PartName& part) const;

    /// The matches with `part`, in no order, and the value of `column` for each. They go by position while the patched
    /// part exists, and by block number and offset after it has merged.
    [[nodiscard]] std::pair<std::vector<Match>, Column> changes(const Part& part, const std::string& column) const;
    [[nodiscard]] RecentPatches& recent() const { return *recent_; }

private:
    struct Target {
        PartName name;
        uint64_t last_version = 0;
    };

    class Rows;

    void read_targets();

    Part part_;
    std::vector<Target> targets_; ///< In name order.
    std::shared_ptr<RecentPatches> recent_;
    mutable std::mutex mutex_;
    mutable std::weak_ptr<Rows> rows_;
};

/// The new values of one column of one part.
struct PatchedValues {
    std::vector<uint64_t> rows; ///< Ascending.
    Column values;              ///< One for each of `rows`.

    /// `batch` has the column's values from `first_row` on.
    [[nodiscard]] ColumnPtr apply(uint64_t first_row, ColumnPtr batch) const;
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

    /// Hold the result for as long as the part is read.
    [[nodiscard]] std::shared_ptr<const PatchedValues> resolve(const Part& part, const TypePtr& type) const;

private:
    [[nodiscard]] PatchedValues newest_values(const Part& part, const TypePtr& type) const;

    std::vector<Source> sources_;
    ExprContext context_;
    mutable std::mutex mutex_;
    mutable std::weak_ptr<const PatchedValues> resolved_;
};

/// `column`, with `values` in the given rows.
Column with_rows_replaced(const Column& column, std::span<const uint32_t> rows, const Column& values);

} // namespace parts
