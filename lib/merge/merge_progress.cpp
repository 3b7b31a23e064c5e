#include "lib/merge/merge_progress.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {

uint64_t MergeProgress::bytes_at(uint64_t values) const {
    const uint64_t total = total_values();
    return total == 0 ? 0 : static_cast<uint64_t>(__uint128_t{work_.bytes} * std::min(values, total) / total);
}

std::string MergeProgress::stage_at(uint64_t column_values) const {
    const uint64_t columns_done = column_values / std::max<uint64_t>(work_.rows, 1);
    if (columns_done >= work_.columns)
        return work_.projection_values != 0 ? "projections" : "finishing";
    if (work_.merging_columns >= work_.columns)
        return "all columns";
    if (columns_done < work_.merging_columns)
        return "row order";
    return fmt::format("column {} of {}", columns_done + 1, work_.columns);
}

void MergeProgress::advance(uint64_t column_values, uint64_t more_values) {
    const uint64_t before = values_.fetch_add(more_values);
    tell_(stage_at(column_values) + ", " + work_.part, bytes_at(before + more_values) - bytes_at(before));
}

} // namespace parts
