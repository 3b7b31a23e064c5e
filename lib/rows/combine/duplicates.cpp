#include "lib/rows/combine/duplicates.h"

#include "formats/column/encodings/row_binary.h"
#include "lib/expr/operand.h"
#include "lib/rows/sort/key_order.h"

#include <algorithm>

// Must agree with ClickHouse's DistinctSortedTransform.

namespace parts {
namespace {

/// ClickHouse tells 0.0 from -0.0, and one NaN from another, since it hashes the rows. Only where the sorting key
/// has as many elements as there are columns to compare does it take the key's columns by their order.
bool compares_bits(const TableDefinition& table, const std::string& column, const Type& type, size_t compared) {
    const std::vector<ExprPtr>& key = table.sorting_key.expressions;
    if (key.size() >= compared && std::ranges::count(key, column, &Expr::name) != 0)
        return false;
    return std::ranges::any_of(std::array{TypeId::BFloat16, TypeId::Float32, TypeId::Float64},
                               [&](TypeId id) { return contains_type(type, id); });
}

} // namespace

Block compared_values(const TableDefinition& table, const Block& block, const std::vector<std::string>& columns) {
    Block values{.rows = block.rows};
    for (const std::string& name : columns) {
        const ColumnPtr column = block.find(name);
        if (column && compares_bits(table, name, *column->type, columns.size()))
            values.add(name,
                       generate_strings(block.rows, [&](size_t row, Bytes& out) { write_value(*column, row, out); }));
        else if (column)
            values.add(name, column);
    }
    return values;
}

Buffer<uint8_t> first_of_duplicates(const TableDefinition& table, const Block& block,
                                    const std::vector<std::string>& columns) {
    const Block values = compared_values(table, block, columns);
    Key key;
    for (const ColumnPtr& column : values.columns)
        key.push_back({column.get()});
    const KeyOrder order = order_by_key(key, block.rows, true);
    Buffer<uint8_t> keep(block.rows);
    for (size_t i = 0; i < block.rows; ++i)
        keep[order.rows[i]] = order.starts_group[i];
    return keep;
}

} // namespace parts
