#include "lib/build/projection_run.h"

#include "lib/rows/sort/key_order.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

/// Evaluates the key over `block`, and orders its rows by it.
KeyOrder order_block(const std::vector<ExprPtr>& key, const Block& block, bool find_groups) {
    std::vector<ColumnPtr> values;
    Key columns;
    for (const ExprPtr& element : key)
        columns.push_back({values.emplace_back(evaluate(*element, block)).get()});
    return order_by_key(columns, block.rows, find_groups);
}

Block stored_values(const ProjectionDefinition& projection, const Block& input) {
    Block block{.rows = input.rows};
    for (size_t i = 0; i < projection.values.size(); ++i) {
        const ColumnDefinition& column = projection.table->columns[i];
        const ColumnPtr values = evaluate(*projection.values[i], input);
        if (values->type->name == column.type->name)
            block.add(column.name, values);
        else
            block.add(column.name, with_type(*values, column.type));
    }
    return block;
}

Column aggregate_groups(const AggregateCall& call, const Block& input, Groups groups, size_t count,
                        const TypePtr& type) {
    std::vector<ColumnPtr> values;
    std::vector<const Column*> arguments;
    arguments.reserve(call.arguments.size());
    for (const ExprPtr& argument : call.arguments)
        arguments.push_back(values.emplace_back(evaluate(*argument, input)).get());
    const std::unique_ptr<AggregateStates> states = call.function->create_states();
    states->resize(count);
    states->add(arguments, groups);
    Column stored(type);
    states->write(stored);
    return stored;
}

} // namespace

Block projection_run(const TableDefinition& table, const ProjectionDefinition& projection, const Part& parent,
                     size_t first, size_t last) {
    PartRows rows(parent, &table, names_of(projection.parent_columns), DeletedRows::drop);
    if (first != 0)
        rows.seek(first);
    Block input = rows.read(parent.granule_starts[last] - parent.granule_starts[first]);
    if (projection.where)
        input = filter_rows(input, true_rows(*evaluate(*projection.where, input)));

    Block block = stored_values(projection, input);
    const KeyOrder order = order_block(projection.table->sorting_key.expressions, block, projection.is_aggregate);
    if (!projection.is_aggregate) {
        input = {};
        for (ColumnPtr& column : block.columns)
            column = std::make_shared<const Column>(take(*column, order.rows));
        return block;
    }

    const Buffer<uint32_t> firsts = first_rows(order);
    for (ColumnPtr& column : block.columns)
        column = std::make_shared<const Column>(take(*column, firsts));
    block.rows = firsts.size();
    Buffer<uint32_t> in_key_order;
    number_groups(order.starts_group, in_key_order);
    Buffer<uint32_t> groups(input.rows);
    for (size_t i = 0; i < input.rows; ++i)
        groups[order.rows[i]] = in_key_order[i];
    for (const AggregateCall& call : projection.aggregates) {
        const ColumnDefinition& column = projection.table->columns[block.columns.size()];
        block.add(column.name, aggregate_groups(call, input, groups, firsts.size(), column.type));
    }
    return block;
}

} // namespace parts
