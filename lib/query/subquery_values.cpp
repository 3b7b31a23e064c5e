#include "lib/query/subquery_values.h"

#include "lib/expr/cast.h"
#include "lib/expr/operand.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/statistics/statistics_condition.h"
#include "lib/query/joins.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

constexpr double most_generated_rows = 1e6;

bool generates_numbers(const TableSource& source) {
    return source.function && (source.name == "numbers" || source.name == "numbers_mt");
}

} // namespace

NamedSource generated_source(const TableSource& source, const ExprContext& context) {
    if (!source.function)
        return {.table = table_of_columns({{"dummy", simple_type(TypeId::UInt8)}}, context)};
    if (generates_numbers(source))
        return {.table = table_of_columns({{"number", simple_type(TypeId::UInt64)}}, context)};
    constexpr std::string_view reading_no_table[] = {
        "values", "VALUES", "zeros", "generateRandom", "generate_series", "generateSeries", "format",
        "file",   "url",    "s3"};
    if (std::ranges::count(reading_no_table, source.name) != 0)
        return {};
    return {.inexact = "what the table function " + source.name + " reads is not modelled"};
}

Block generated_rows(const TableSource& source) {
    Block block{.rows = 1};
    if (source.name.empty()) {
        block.add("dummy", default_values(simple_type(TypeId::UInt8), 1));
        return block;
    }
    std::vector<double> bounds;
    for (const AstPtr& argument : generates_numbers(source) ? source.function->arguments : AstList{})
        bounds.push_back(constant_number(bind_expression(*argument, scope_of({}))).value_or(-1));
    if (bounds.empty() || bounds.size() > 2 || std::ranges::min(bounds) < 0 || bounds.back() > most_generated_rows ||
        bounds.front() > 0x1p53)
        throw Error::refused("the rows of " + source.name + " are unavailable");
    Column numbers(simple_type(TypeId::UInt64));
    const std::span<uint64_t> values = numbers.extend<uint64_t>(block.rows = static_cast<size_t>(bounds.back()));
    std::iota(values.begin(), values.end(), static_cast<uint64_t>(bounds.size() == 2 ? bounds.front() : 0));
    block.add("number", std::move(numbers));
    return block;
}

Block block_of_table(const TableDefinition& table, const std::vector<Column>& columns) {
    if (columns.size() != table.columns.size())
        throw Error::usage("the branches of a UNION differ in their number of columns");
    Block block{.rows = columns.front().size()};
    for (size_t i = 0; i < columns.size(); ++i)
        if (!table.columns[i].obstacle)
            block.add(table.columns[i].name, cast_column(columns[i], table.columns[i].type, table.context));
    return block;
}

ExprPtr subquery_value(std::vector<Column> result, SubqueryUse use) {
    const size_t rows = result.front().size();
    if (use == SubqueryUse::exists)
        return truth_constant(rows != 0);
    std::vector<TypePtr> types;
    for (Column& column : result)
        types.push_back((column = without_low_cardinality(column)).type);
    Column values(types.size() == 1 ? types.front() : tuple_type(types));
    if (types.size() == 1)
        values = std::move(result.front());
    else
        values.children = std::move(result);
    if (use == SubqueryUse::set) {
        Column set(array_type(values.type));
        set.children.front() = std::move(values);
        set.offsets.push_back(rows);
        return constant_expr(std::move(set));
    }
    const TypePtr type = values.type->id == TypeId::Tuple ? values.type : nullable_if_possible(values.type);
    if (rows > 1 || (rows == 0 && !is_nullable(*type)))
        throw Error::usage("a scalar subquery gives " + std::to_string(rows) + " rows");
    return constant_expr(rows == 0 ? default_values(type, 1) : cast_column(values, type, {}));
}

bool builds_sets_in_advance(const ExprPtr& conjunct, const Query& query, const TableDefinition& table,
                            const PlanSettings& settings) {
    const std::vector<NameAndType> columns = required_columns(*conjunct);
    if (columns.empty() || (columns.size() < query.columns.size() && !query.final))
        return !columns.empty();
    KeyDefinition statistics;
    if (settings.use_statistics_for_part_pruning && !query.final)
        statistics.columns = columns_with_bounds(table);
    std::vector<const KeyDefinition*> keys{&table.primary_key, &table.partition_key, &statistics};
    for (const SkipIndexDefinition& index : table.indexes)
        keys.push_back(&index.key);
    return std::ranges::any_of(keys, [&](const KeyDefinition* key) {
        return std::ranges::find_first_of(key->columns, columns, {}, &NameAndType::name, &NameAndType::name) !=
               key->columns.end();
    });
}

} // namespace parts
