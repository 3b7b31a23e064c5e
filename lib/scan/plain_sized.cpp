#include "lib/scan/plain_sized.h"

namespace parts {
namespace {

constexpr uint64_t most_expanded_bytes = 2 << 20;

/// The size of the values that the dictionaries of rows [begin, end) stand for.
uint64_t expanded_bytes(const Column& column, size_t begin, size_t end) {
    uint64_t bytes = 0;
    if (column.type->layout == Layout::array)
        return expanded_bytes(column.children[0], column.offsets[begin], column.offsets[end]);
    if (column.type->layout != Layout::dictionary) {
        for (const Column& child : column.children)
            bytes += expanded_bytes(child, begin, end);
        return bytes;
    }
    const Column& keys = column.children[0];
    const Column& values = keys.type->layout == Layout::nullable ? keys.children[0] : keys;
    if (values.type->layout == Layout::fixed)
        return (end - begin) * values.type->width;
    for (const size_t index : column.values<uint32_t>().subspan(begin, end - begin))
        bytes += values.offsets[index + 1] - values.offsets[index];
    return bytes;
}

bool is_too_large(const Block& block, size_t begin, size_t end) {
    uint64_t bytes = 0;
    for (const ColumnPtr& column : block.columns)
        bytes += expanded_bytes(*column, begin, end);
    return bytes > most_expanded_bytes;
}

} // namespace

std::optional<Block> PlainSizedBatches::next() {
    if (rest_.begin == rest_.block.rows) {
        std::optional<Block> block = source_.next();
        if (!block || !is_too_large(*block, 0, block->rows))
            return block;
        rest_ = {std::move(*block)};
    }
    const size_t begin = rest_.begin;
    size_t rows = 1;
    while (begin + rows < rest_.block.rows &&
           !is_too_large(rest_.block, begin, std::min(begin + 2 * rows, rest_.block.rows)))
        rows *= 2;
    rest_.begin = std::min(begin + rows, rest_.block.rows);
    return slice(rest_.block, begin, rest_.begin);
}

} // namespace parts
