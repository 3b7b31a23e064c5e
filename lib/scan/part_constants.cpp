#include "lib/scan/part_constants.h"

#include "lib/expr/operand.h"

namespace parts {

TypePtr part_constant_type(std::string_view name, const TableDefinition* table) {
    if (name == "_part" || name == "_partition_id")
        return low_cardinality_type(simple_type(TypeId::String));
    if (name == "_part_data_version")
        return simple_type(TypeId::UInt64);
    if (name == "_partition_value" && table != nullptr && !table->partition_key.empty() && !table->old_syntax)
        return tuple_type(table->partition_key.types());
    return nullptr;
}

std::optional<Column> constant_from_name(const NameAndType& column, const PartName& part) {
    if (column.name == "_part")
        return with_type(string_value(part.to_string()), column.type);
    if (column.name == "_partition_id")
        return with_type(string_value(part.partition), column.type);
    if (column.name == "_part_data_version")
        return integer_value(part.data_version(), column.type);
    return std::nullopt;
}

Column part_constant(const NameAndType& column, const Part& part) {
    if (std::optional<Column> value = constant_from_name(column, part.name))
        return std::move(*value);
    return parts::make_tuple(column.type, part.read_partition(column.type->children), 1);
}

} // namespace parts
