#pragma once

#include "lib/rows/merge/row_merge.h"

// How well a column compresses depends on the order of its rows, and a merge of parts whose keys overlap changes that.
// So the sample is of the rows as a merge would order them. Only the key's columns are read to find it.

namespace parts {

struct SampledRow {
    const Part* part = nullptr;
    uint64_t row = 0;
};

constexpr size_t sampled_stretches = 32;

/// Up to a million rows, in stretches at even steps through the table; all the rows of a smaller one.
/// A part's rows ascend. `parts` have rows, and are in name order.
std::vector<SampledRow> sample_rows(const TableDefinition& table, const Sources& parts);

} // namespace parts
