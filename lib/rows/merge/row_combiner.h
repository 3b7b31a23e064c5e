#pragma once

#include "lib/rows/merge/row_merge.h"
#include "lib/rows/sort/key_order.h"

namespace parts {

/// Summing, Aggregating and Coalescing: makes one row of each group, column by column. Threads may share it.
class RowCombiner {
public:
    /// `columns` are those of the blocks to come.
    RowCombiner(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns);

    [[nodiscard]] Block combine(const Block& input, const KeyOrder& order) const;

private:
    enum class Treatment : uint8_t { first_row, aggregate, sum, last_not_null, map_member };
    struct SummedMap {
        std::vector<size_t> members;
        std::vector<bool> is_key;
    };
    void find_summed_maps(const TableDefinition& table, const std::vector<std::string>& columns);

    std::vector<Treatment> treatments_;
    std::vector<SummedMap> maps_;
    bool drops_zero_rows_ = false;
};

} // namespace parts
