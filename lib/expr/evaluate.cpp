#include "formats/base/quoting.h"
#include "lib/expr/cast.h"
#include "lib/expr/function.h"

#include <algorithm>

namespace parts {
namespace {

/// Computes only on the rows in which no argument is NULL, so that the values under a NULL cannot fail.
Column run_skipping_nulls(const BoundFunction& function, Operands operands) {
    Bytes nulls;
    for (Operand& operand : operands) {
        if ((function.traits & sees_nulls) != 0 || operand.type().id != TypeId::Nullable)
            continue;
        nulls.append_zeros(operands.rows - nulls.size());
        for (size_t i = 0; i < operands.rows; ++i)
            nulls[i] = static_cast<char>(nulls[i] | operand.column->data[operand.row(i)]);
        operand = operand.child(0);
    }
    if (nulls.empty())
        return function.kernel(operands);
    const RowList present = rows_where(view(nulls), false);
    if (present.size() != nulls.size()) {
        operands.rows = present.size();
        for (Operand& operand : operands) {
            if (!operand.constant)
                operand = Operand::of(take(*operand.column, present));
            operand.rows = present.size();
        }
    }
    Column result = present.empty() ? Column(function.type) : function.kernel(operands);
    if (present.size() != nulls.size())
        result = scatter(result, present, nulls.size());
    if (result.type->id != TypeId::Nullable && !can_be_nullable(*result.type))
        return result;
    return with_nulls(std::move(result), std::move(nulls));
}

/// Computes once for each key, if the only argument that varies is a dictionary with fewer keys than rows.
std::optional<Column> run_on_keys(const Expr& call, Operands operands) {
    const auto varying = std::ranges::find(operands, false, &Operand::constant);
    if (std::ranges::count(operands, false, &Operand::constant) != 1 || varying->type().id != TypeId::LowCardinality ||
        varying->items().size() >= operands.rows)
        return std::nullopt;
    const ColumnPtr dictionary = varying->column;
    *varying = varying->child(0);
    operands.rows = dictionary->children.front().size();
    for (Operand& operand : operands)
        operand.rows = operands.rows;
    try {
        return take(run_call(call, operands), dictionary->values<uint32_t>());
    } catch (const Error&) {
        return std::nullopt; // The key at fault may be one that no row uses.
    }
}

Block take_block(const Block& block, const Expr& reader, std::span<const uint32_t> rows) {
    Block taken{.rows = rows.size()};
    for (const NameAndType& column : required_columns(reader))
        taken.add(column.name, take(*evaluate(*column_expr(column.name, column.type), block), rows));
    return taken;
}

/// The rows in which the next argument of and, or, if or multiIf matters.
RowList undecided_rows(const Expr& call, const Operands& earlier) {
    Bytes decided;
    decided.append_zeros(earlier.rows);
    const bool chooses = call.function != "and" && call.function != "or";
    for (size_t i = 0; i < earlier.size(); i += chooses ? 2 : 1) {
        const ColumnPtr condition = earlier[i].full();
        const Buffer<uint8_t> truth = true_rows(*condition);
        const bool needs_true = chooses ? i + 1 == earlier.size() : call.function == "and";
        for (size_t row = 0; row < earlier.rows; ++row)
            if (needs_true ? truth[row] == 0 && (chooses || !is_null_at(*condition, row)) : truth[row] != 0)
                decided[row] = 1;
    }
    return rows_where(view(decided), false);
}

struct Evaluator {
    /// Whether to leave out the rows that a condition has decided, which costs copies.
    bool lazy = false;

    [[nodiscard]] Operand value(const Expr& expr, const Block& block) const {
        switch (expr.kind) {
        case ExprKind::constant: return {expr.value, block.rows, true};
        case ExprKind::column:
            if (ColumnPtr column = block.find(expr.name))
                return {std::move(column), block.rows};
            throw Error::usage("unknown column " + quote(expr.name, '`'));
        case ExprKind::call: return Operand::of(run_call(expr, operands_of(expr, block)));
        default: throw Error::refused(expr.obstacle);
        }
    }

    [[nodiscard]] Operands operands_of(const Expr& call, const Block& block) const {
        Operands operands;
        operands.rows = block.rows;
        for (const ExprPtr& argument : call.arguments) {
            if (argument->kind == ExprKind::lambda)
                continue;
            if (lazy && (call.bound->traits & short_circuit) != 0 && argument->kind == ExprKind::call) {
                const RowList rows = undecided_rows(call, operands);
                const Operand needed = value(*argument, take_block(block, *argument, rows));
                operands.push_back(Operand::of(scatter(*needed.column, rows, block.rows)));
            } else {
                operands.push_back(value(*argument, block));
            }
        }
        if (operands.size() != call.arguments.size())
            operands.insert(operands.begin(), Operand::of(map_lambda(*call.arguments.front(), operands, block)));
        return operands;
    }

    [[nodiscard]] Column map_lambda(const Expr& lambda, const Operands& operands, const Block& block) const {
        std::vector<ColumnPtr> containers;
        for (const Operand& operand : operands)
            containers.push_back(std::make_shared<const Column>(without_low_cardinality(*operand.full())));
        const Buffer<uint64_t>& offsets = containers.front()->offsets;
        RowList owners;
        for (uint32_t row = 0; row < block.rows; ++row)
            std::fill_n(owners.extend(offsets[row + 1] - offsets[row]), offsets[row + 1] - offsets[row], row);
        Block items = take_block(block, lambda, owners);
        const std::vector<ColumnPtr> inputs = lambda_inputs(containers, lambda.parameters.size());
        for (size_t i = 0; i < inputs.size(); ++i)
            items.add(lambda.parameters[i], inputs[i]);
        return make_array(offsets, *value(*lambda.arguments.front(), items).full());
    }
};

bool can_short_circuit(const Expr& expr) {
    return (expr.kind == ExprKind::call && (expr.bound->traits & short_circuit) != 0) ||
           std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return can_short_circuit(*argument); });
}

} // namespace

std::vector<ColumnPtr> lambda_inputs(const std::vector<ColumnPtr>& containers, size_t parameters) {
    std::vector<ColumnPtr> inputs;
    for (const ColumnPtr& container : containers) {
        if (container->type->layout != Layout::array)
            throw Error::usage("a lambda runs over arrays, not over " + container->type->name);
        if (!std::ranges::equal(container->offsets, containers.front()->offsets))
            throw Error::usage("the arrays that a lambda runs over differ in length");
        const Column& items = container->children.front();
        if (containers.size() == 1 && parameters > 1 && items.type->id == TypeId::Tuple)
            for (const Column& element : items.children)
                inputs.emplace_back(container, &element);
        else
            inputs.emplace_back(container, &items);
    }
    if (inputs.size() != parameters || inputs.empty())
        throw Error::usage("a lambda needs one array for each of its parameters");
    return inputs;
}

Column run_call(const Expr& call, const Operands& operands) {
    if (operands.rows == 0)
        return Column(call.type);
    if (std::optional<Column> result = run_on_keys(call, operands))
        return std::move(*result);
    Operands plain = operands;
    if ((call.bound->traits & sees_low_cardinality) == 0)
        for (Operand& operand : plain)
            if (contains_type(operand.type(), TypeId::LowCardinality))
                operand = operand.with(without_low_cardinality(*operand.column));
    return with_type(run_skipping_nulls(*call.bound, std::move(plain)), call.type);
}

ColumnPtr evaluate(const Expr& expr, const Block& block) {
    try {
        return Evaluator{.lazy = false}.value(expr, block).full();
    } catch (const Error&) {
        if (!can_short_circuit(expr))
            throw;
        return Evaluator{.lazy = true}.value(expr, block).full();
    }
}

Column apply_call(const Expr& call, const Column& values) {
    Operands operands;
    operands.rows = values.size();
    for (const ExprPtr& argument : call.arguments)
        operands.push_back(argument->value ? Operand{argument->value, operands.rows, true}
                                           : Operand::of(cast_column(values, argument->type, {})));
    return run_call(call, operands);
}

Buffer<uint8_t> true_rows(const Column& condition) {
    if (condition.type->id == TypeId::LowCardinality)
        return true_rows(without_low_cardinality(condition));
    Buffer<uint8_t> truth;
    if (condition.type->id == TypeId::Nullable) {
        truth = true_rows(condition.children.front());
        for (size_t row = 0; row < truth.size(); ++row)
            truth[row] &= static_cast<uint8_t>(condition.data[row] == 0);
    } else if (condition.type->width == 1) {
        std::ranges::transform(condition.data, truth.extend(condition.size()), [](char byte) { return byte != 0; });
    } else if (condition.type->is_number()) {
        std::ranges::transform(doubles(Operand::over(condition)), truth.extend(condition.size()),
                               [](double value) { return value != 0; });
    } else {
        throw Error::usage("a condition must be a number, not " + condition.type->name);
    }
    return truth;
}

} // namespace parts
