#pragma once

#include "formats/storage/spill.h"
#include "lib/rows/merge/window.h"
#include "lib/rows/sort/row_sorter.h"
#include "lib/schema/definition.h"

namespace parts {

/// DEDUPLICATE for a group of equal keys that is too large for one window. Its windows wait in a scratch file while
/// their rows are sorted by value, which shows the first of each, and then come back in turn.
class DistinctGroup {
public:
    /// The references outlive this object. The names of its files start with `scratch_file`.
    DistinctGroup(const TableDefinition& table, const std::vector<std::string>& columns, std::string scratch_file);

    /// A piece to which the engine's rule has been applied. None may follow `next`.
    void add(const Window& window);
    /// Null after the last piece. `keep` gets a byte for each of its rows, 0 for a duplicate.
    std::unique_ptr<Window> next(Buffer<uint8_t>& keep);

private:
    struct Waiting {
        Spill::Record order;
        Spill::Record rows;
        double plain_bytes;
        bool is_last;
    };

    void find_first_rows();

    const TableDefinition& table_;
    const std::vector<std::string>& columns_;
    std::string scratch_file_;
    Spill spill_;
    std::vector<Waiting> waiting_;
    Block no_rows_;
    uint64_t added_rows_ = 0;
    std::optional<RowSorter> by_value_;  ///< The compared values, and then the row's number in the group.
    std::optional<RowSorter> by_number_; ///< The numbers of the rows that stay.

    size_t next_piece_ = 0;
    uint64_t next_row_ = 0;
    Block numbers_;
    std::span<const uint64_t> unused_numbers_;
};

} // namespace parts
