#include "formats/column/aggregate/combinators.h"
#include "lib/expr/functions/families.h"

#include <numeric>

// Aggregate functions applied within one row.

namespace parts {
namespace {

RowList each_row(size_t rows) {
    RowList groups(rows);
    std::iota(groups.begin(), groups.end(), 0);
    return groups;
}

BoundFunction bind_finalize(const Call& call) {
    call.require(call[0].id == TypeId::AggregateFunction);
    const AggregateFunction& function = function_of(call[0]);
    return {function.result_type(), [&function](const Operands& in) {
                const std::unique_ptr<AggregateStates> states = function.create_states();
                states->resize(in.rows);
                states->merge(*in[0].full(), each_row(in.rows));
                Column results(function.result_type());
                states->finalize(results);
                return results;
            }};
}

/// The first argument names the function as a type would: 'quantile(0.9)'.
AggregateFunctionPtr named_aggregate(const Call& call, bool over_items) {
    AggregateSignature signature = parse_type("AggregateFunction(" + call.text(0) + ")")->aggregate.value();
    call.require(signature.arguments.empty());
    for (const TypePtr& type : std::span(call.types).subspan(1)) {
        call.require(!over_items || type->id == TypeId::Array);
        signature.arguments.push_back(over_items ? type->inner() : type);
    }
    return AggregateFunction::resolve_call(signature);
}

/// Each row is a group: of its own values, or of the items of its arrays.
Binder row_aggregation(bool over_items) {
    return [over_items](const Call& call) -> BoundFunction {
        const AggregateFunctionPtr function = named_aggregate(call, over_items);
        return {function->result_type(), [function, over_items](const Operands& in) {
                    std::vector<ColumnPtr> columns;
                    std::vector<const Column*> arguments;
                    for (const Operand& operand : std::span(in).subspan(1))
                        arguments.push_back(columns.emplace_back(operand.full()).get());
                    const std::unique_ptr<AggregateStates> states = function->create_states();
                    states->resize(in.rows);
                    if (over_items) {
                        const ArrayItems items(arguments);
                        states->add(items.columns, items.rows);
                    } else {
                        states->add(arguments, each_row(in.rows));
                    }
                    Column results(function->result_type());
                    states->finalize(results);
                    return results;
                }};
    };
}

} // namespace

Functions state_functions() {
    return {
        {"finalizeAggregation", 1, 1, bind_finalize},
        {"initializeAggregation", 2, any_number, row_aggregation(false), sees_nulls},
        {"arrayReduce", 2, any_number, row_aggregation(true), plain_result},
    };
}

} // namespace parts
