#include "lib/rows/projection_rows.h"

#include "lib/rows/row_source.h"
#include "lib/rows/sort/key_columns.h"
#include "lib/rows/source/part_rows.h"

// Must agree with ClickHouse's ProjectionDescription::calculate.

namespace parts {

Block selected_rows(const ProjectionDefinition& projection, Block parent_rows) {
    if (!projection.where || parent_rows.rows == 0)
        return parent_rows;
    return filter_rows(parent_rows, true_rows(*evaluate(*projection.where, parent_rows)));
}

ColumnPtr projected_value(const ProjectionDefinition& projection, size_t place, const Block& selected) {
    const TypePtr& type = projection.table->columns[place].type;
    const ColumnPtr values = evaluate(*projection.values[place], selected);
    return values->type->name == type->name ? values : std::make_shared<const Column>(with_type(*values, type));
}

void add_to_states(const AggregateCall& call, const Block& selected, Groups groups, AggregateStates& states) {
    std::vector<ColumnPtr> values;
    std::vector<const Column*> arguments;
    arguments.reserve(call.arguments.size());
    for (const ExprPtr& argument : call.arguments)
        arguments.push_back(values.emplace_back(evaluate(*argument, selected)).get());
    states.add(arguments, groups);
}

Block project_rows(const ProjectionDefinition& projection, Block parent_rows) {
    const Block input = selected_rows(projection, std::move(parent_rows));
    const TableDefinition& own = *projection.table;
    Block block{.rows = input.rows};
    for (size_t i = 0; i < projection.values.size(); ++i)
        block.add(own.columns[i].name, projected_value(projection, i, input));
    if (!projection.is_aggregate)
        return block;

    const KeyColumns key(own.sorting_key, block.names);
    const Block keyed = key.add_to(block);
    const KeyOrder order = order_by_key(key_of(keyed, key.key()), input.rows, true);
    block = take(block, first_rows(order));
    const Buffer<uint32_t> groups = group_of_each_row(order);
    for (const AggregateCall& call : projection.aggregates) {
        const std::unique_ptr<AggregateStates> states = call.function->create_states();
        states->resize(block.rows);
        add_to_states(call, input, groups, *states);
        const ColumnDefinition& column = own.columns[block.columns.size()];
        Column stored(column.type);
        states->write(stored);
        block.add(column.name, std::move(stored));
    }
    return block;
}

} // namespace parts
