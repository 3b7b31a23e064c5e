#include "lib/schema/bounded_values.h"

#include "lib/sql/ast.h"

namespace parts {

std::vector<BoundedValue> bounded_values(const TableDefinition& table) {
    std::vector<BoundedValue> values;
    for (const std::string& name : identifiers_in(*make_function("tuple", table.partition_key.syntax))) {
        ExprPtr value = bind_expression(*make_identifier(name), table.scope());
        const TypePtr& type = type_of(*value);
        if (value->kind != ExprKind::column && name.find_first_of(":^") != std::string::npos)
            throw Error::refused("a partition key that reads the JSON path " + name + " is not supported");
        values.push_back({{name, type}, std::move(value)});
    }
    return values;
}

} // namespace parts
