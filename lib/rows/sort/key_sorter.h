#pragma once

#include "formats/storage/spill.h"
#include "lib/rows/sort/key_order.h"

#include <functional>

namespace parts {

/// Sorts the rows of a key within a bound on memory. Past it, sorted runs go to a scratch file, which the
/// destructor removes.
class KeySorter {
public:
    /// Gets a batch and one of its rows. The batch is valid during the call.
    using Visitor = std::function<void(const std::vector<Column>& batch, size_t row)>;

    KeySorter(const std::vector<TypePtr>& types, bool distinct, uint64_t memory_bytes, std::string scratch_file);

    void add(const std::vector<ColumnPtr>& key);
    /// Visits the rows in ascending order, once. If the sorter is `distinct`, equal rows count as one.
    void drain(const Visitor& visit);

private:
    [[nodiscard]] Buffer<uint32_t> pending_order() const;
    void spill_pending();
    void merge_runs(const Visitor& visit);

    std::vector<Column> pending_;
    bool distinct_;
    uint64_t memory_bytes_;
    Spill spill_;
    std::vector<std::vector<Spill::Record>> runs_;
};

/// The order of `rows` rows by these columns, ascending, and where each group of equal rows starts.
KeyOrder ascending_order(const std::vector<Column>& key, size_t rows);

} // namespace parts
