#include "lib/index/part_keys.h"

namespace parts {

SparseIndex load_sparse_index(const Part& part, const TableDefinition& table, double unique_ratio) {
    std::vector<Column> keys;
    if (!table.primary_key.empty() && part.rows != 0)
        keys = part.read_primary_index(table.primary_key.types());
    return SparseIndex::of(std::move(keys), part.granule_starts, unique_ratio);
}

KeyBox load_partition_point(const Part& part, const TableDefinition& table) {
    KeyBox box;
    for (Column& value : part.read_partition(table.partition_key.types()))
        box.push_back(KeyRange::point(KeyValue::of(std::move(value))));
    return box;
}

KeyBox load_min_max_box(const Part& part, const TableDefinition& table) {
    KeyBox box;
    for (const NameAndType& column : table.partition_key.columns) {
        std::optional<Column> ends = part.read_min_max(column);
        box.push_back(ends ? box_between_rows({std::move(*ends)}).front() : KeyRange::whole(is_nullable(*column.type)));
    }
    return box;
}

std::vector<ExprPtr> as_expressions(const std::vector<NameAndType>& columns) {
    std::vector<ExprPtr> expressions;
    for (const NameAndType& column : columns)
        expressions.push_back(column_expr(column.name, column.type));
    return expressions;
}

} // namespace parts
