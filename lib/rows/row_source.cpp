#include "lib/rows/row_source.h"

namespace parts {
namespace {

struct ColumnRange {
    const Column* column;
    size_t begin;
    size_t end;
};

/// Spares the copies that growing would make.
void reserve_for(std::vector<ColumnRange> ranges, Column& out) {
    const Layout layout = out.type->layout;
    uint64_t rows = 0;
    uint64_t items = 0;
    for (ColumnRange& range : ranges) {
        rows += range.end - range.begin;
        if (layout == Layout::bytes || layout == Layout::array)
            range = {range.column, range.column->offsets[range.begin], range.column->offsets[range.end]};
        items += range.end - range.begin;
    }
    if (!out.offsets.empty())
        out.offsets.reserve(rows + 1);
    if (layout == Layout::fixed || layout == Layout::bytes)
        out.data.reserve(layout == Layout::fixed ? rows * out.type->width : items);
    if (layout == Layout::dictionary) {
        out.data.reserve(rows * sizeof(uint32_t));
        // A range brings no more keys than it has rows.
        for (ColumnRange& range : ranges)
            range = {range.column, 0, std::min(range.end - range.begin, range.column->children[0].size())};
    }
    for (size_t child = 0; child < out.children.size(); ++child) {
        std::vector<ColumnRange> inner = ranges;
        for (ColumnRange& range : inner)
            range.column = &range.column->children[child];
        reserve_for(std::move(inner), out.children[child]);
    }
}

} // namespace

Block join_ranges(std::vector<BlockRange> ranges) {
    Block& first = ranges.front().block;
    if (ranges.size() == 1 && ranges.front().end - ranges.front().begin == first.rows)
        return std::move(first);
    Block joined{.names = std::move(first.names)};
    for (const BlockRange& range : ranges)
        joined.rows += range.end - range.begin;
    for (size_t i = 0; i < first.columns.size(); ++i) {
        std::vector<ColumnRange> pieces;
        pieces.reserve(ranges.size());
        for (const BlockRange& range : ranges)
            pieces.push_back({range.block.columns[i].get(), range.begin, range.end});
        Column column(first.columns[i]->type);
        reserve_for(std::move(pieces), column);
        for (BlockRange& range : ranges)
            column.append(*std::exchange(range.block.columns[i], nullptr), range.begin, range.end);
        joined.columns.push_back(std::make_shared<const Column>(std::move(column)));
    }
    return joined;
}

Block slice(const Block& block, size_t begin, size_t end) {
    if (end - begin == block.rows)
        return block;
    Block piece{.rows = end - begin};
    for (size_t i = 0; i < block.columns.size(); ++i)
        piece.add(block.names[i], slice(*block.columns[i], begin, end));
    return piece;
}

Block take(const Block& from, std::span<const uint32_t> rows) {
    Block taken{.rows = rows.size()};
    for (size_t i = 0; i < from.columns.size(); ++i)
        taken.add(from.names[i], take(*from.columns[i], rows));
    return taken;
}

uint64_t memory_size(const Block& block) {
    uint64_t bytes = 0;
    for (const ColumnPtr& column : block.columns)
        bytes += memory_size(*column);
    return bytes;
}

} // namespace parts
