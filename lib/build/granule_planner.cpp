#include "lib/build/granule_planner.h"

#include "formats/base/invariant.h"
#include "formats/column/encodings/row_binary.h"

#include <algorithm>

// Must agree with ClickHouse's computeIndexGranularity.

namespace parts {

uint64_t GranuleLimits::rows_for(double row_bytes) const {
    if (bytes == 0 || row_bytes * static_cast<double>(rows) <= static_cast<double>(bytes))
        return rows;
    return std::max<uint64_t>(1, static_cast<uint64_t>(static_cast<double>(bytes) / row_bytes));
}

std::vector<uint32_t> GranulePlanner::add(const Block& block, double row_bytes, const Buffer<uint32_t>* order) {
    const size_t rows = order != nullptr ? order->size() : block.rows;
    const uint64_t granule_rows = limits_.rows_for(row_bytes);
    std::vector<uint32_t> starts;
    uint64_t next = std::min(room_, granule_rows);
    for (; next < rows; next += granule_rows)
        starts.push_back(static_cast<uint32_t>(next));
    room_ = next - rows;
    record(block, order, starts);
    return starts;
}

bool GranulePlanner::allows(const Part& source, CopiedGranules granules) const {
    for (size_t granule = granules.first; granule < granules.last; ++granule)
        if (source.granule_rows(granule) == 0 || source.granule_rows(granule) > limits_.rows)
            return false;
    return true;
}

std::vector<uint32_t> GranulePlanner::add_granules(const Block& block, const Part& source, CopiedGranules granules) {
    const auto [first, last] = granules;
    std::vector<uint32_t> starts;
    for (size_t granule = first; granule < last; ++granule)
        starts.push_back(static_cast<uint32_t>(source.granule_starts[granule] - source.granule_starts[first]));
    assert_invariant(block.rows == source.granule_starts[last] - source.granule_starts[first],
                     "copied granules are whole");
    room_ = 0;
    record(block, nullptr, starts);
    return starts;
}

void GranulePlanner::record(const Block& block, const Buffer<uint32_t>* order, std::vector<uint32_t> starts) {
    const size_t rows = order != nullptr ? order->size() : block.rows;
    assert_invariant(starts.empty() || starts.back() < rows, "a granule starts at a row of its block");
    assert_invariant(rows_ != 0 || rows == 0 || (!starts.empty() && starts.front() == 0),
                     "the first row starts a granule");
    for (const uint32_t start : starts)
        granule_starts_.push_back(rows_ + start);
    rows_ += rows;
    if (rows == 0 || key_.empty())
        return;
    starts.push_back(static_cast<uint32_t>(rows - 1));
    if (order != nullptr)
        for (uint32_t& start : starts)
            start = (*order)[start];
    Block marked;
    for (const NameAndType& input : key_.columns)
        marked.add(input.name, take(*block.find(input.name), starts));
    marked.rows = starts.size();
    std::vector<ColumnPtr> keys;
    keys.reserve(key_.size());
    for (const ExprPtr& element : key_.expressions)
        keys.push_back(evaluate(*element, marked));
    last_key_.clear();
    for (size_t row = 0; row < marked.rows; ++row)
        for (const ColumnPtr& key : keys)
            write_value(*key, row, row + 1 < marked.rows ? index_ : last_key_);
}

Part GranulePlanner::finish(PartWriter& writer) {
    granule_starts_.push_back(rows_);
    if (writer.layout().marks.has_row_counts())
        put_bytes(index_, view(last_key_));
    return writer.finish(std::move(granule_starts_), key_.empty() ? std::nullopt : std::optional(view(index_)));
}

} // namespace parts
