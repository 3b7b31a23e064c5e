#include "lib/schema/definition.h"

#include "lib/schema/binding.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace parts {
namespace {

ExprPtr bind_key_element(const TableDefinition& table, const Ast& element, std::string_view clause) {
    try {
        return bind_expression(element, table.scope());
    } catch (const Error& error) {
        throw Error::usage(fmt::format("{}: {}", clause, error.cause), error.remedy);
    }
}

KeyDefinition bind_order(const TableDefinition& table, std::span<const OrderItem> items) {
    AstList syntax;
    std::vector<ExprPtr> expressions;
    std::vector<bool> descending;
    for (const OrderItem& item : items) {
        syntax.push_back(item.expression);
        expressions.push_back(bind_key_element(table, *item.expression, "ORDER BY"));
        descending.push_back(item.descending);
    }
    return make_key(std::move(syntax), std::move(expressions), std::move(descending));
}

void bind_sorting_key(TableDefinition& table) {
    const CreateTable& syntax = table.syntax;
    if (!syntax.order_by && !syntax.primary_key)
        throw Error::usage("the definition has no ORDER BY", "give the output of SHOW CREATE TABLE");
    std::vector<OrderItem> order = syntax.order_by ? *syntax.order_by : *syntax.primary_key;
    const std::vector<OrderItem> primary = syntax.primary_key.value_or(order);
    const auto text_of = [](const OrderItem& item) { return canonical_text(*item.expression); };
    if (primary.size() > order.size() ||
        !std::ranges::equal(primary, std::span(order).first(primary.size()), {}, text_of, text_of))
        throw Error::usage("the PRIMARY KEY is not a prefix of the ORDER BY key");

    if (table.engine.kind == Engine::versioned_collapsing &&
        std::ranges::find(order, table.engine.version, text_of) == order.end())
        order.push_back({make_identifier(table.engine.version)});
    table.sorting_key = bind_order(table, order);
    table.primary_key = bind_order(table, std::span(order).first(primary.size()));
}

AstPtr with_legacy_modulo(const AstPtr& node) {
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(with_legacy_modulo(argument));
    if (node->is_call("modulo"))
        return make_function("moduloLegacy", std::move(arguments));
    return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
}

/// Partition values keep the result type that `%` had in early versions, which is narrower for signed numbers.
void bind_partition_key(TableDefinition& table) {
    std::vector<ExprPtr> expressions;
    for (const AstPtr& element : table.syntax.partition_by) {
        ExprPtr bound = bind_key_element(table, *element, "PARTITION BY");
        if (const AstPtr rewritten = with_legacy_modulo(element); rewritten != element && bound->type) {
            ExprPtr legacy = bind_leniently(*rewritten, table.scope());
            if (!legacy->type || legacy->type->name != bound->type->name)
                bound = std::move(legacy);
        }
        expressions.push_back(std::move(bound));
    }
    table.partition_key = make_key(table.syntax.partition_by, std::move(expressions));
}

/// `node` with each aggregate call moved to `calls` and replaced by its name.
AstPtr extract_aggregates(const AstPtr& node, const Scope& scope, std::vector<AggregateCall>& calls) {
    if (calls_aggregate(*node))
        return make_identifier(calls.emplace_back(bind_aggregate_call(node, scope)).name);
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(extract_aggregates(argument, scope, calls));
    return arguments.empty() ? node : with_arguments(*node, std::move(arguments));
}

ExprPtr aggregate_result(const AggregateCall& call) {
    if (call.obstacle)
        return opaque_expr(call.name, call.obstacle->cause);
    try {
        return column_expr(call.name, call.function->result_type());
    } catch (const Error& error) {
        return opaque_expr(call.name, error.cause);
    }
}

TtlSet bind_ttl_set(const TableDefinition& table, const TtlAssignment& assignment) {
    const ColumnDefinition* column = table.find_column(assignment.column);
    if (column == nullptr)
        throw Error::usage(fmt::format("TTL sets {}, which is not a stored column", assignment.column));
    TtlSet set{.column = assignment.column};
    const Scope rows = table.scope();
    const AstPtr value = extract_aggregates(assignment.expression, rows, set.aggregates);
    Scope results = rows;
    results.find = [&](const std::string& name) {
        const auto call = std::ranges::find(set.aggregates, name, &AggregateCall::name);
        return call == set.aggregates.end() ? rows.find(name) : aggregate_result(*call);
    };
    set.value = bind_leniently(*value, results, column->type);
    return set;
}

TtlRule bind_ttl(const TableDefinition& table, const TtlClause& clause) {
    TtlRule rule{
        .action = clause.action,
        .expression = bind_leniently(*clause.expression, table.scope()),
        .text = formatted_text(*clause.expression),
        .where = clause.where ? bind_leniently(*clause.where, table.scope()) : nullptr,
        .group_by_length = clause.group_by.size(),
    };
    if (!clause.codec.empty())
        rule.codec = CodecChain::parse(clause.codec);
    for (size_t i = 0; i < clause.group_by.size(); ++i) {
        if (i >= table.sorting_key.size() ||
            canonical_text(*clause.group_by[i]) != canonical_text(*table.sorting_key.syntax[i]))
            throw Error::usage("the GROUP BY of a TTL is not a prefix of the primary key");
    }
    for (const TtlAssignment& assignment : clause.assignments)
        rule.assignments.push_back(bind_ttl_set(table, assignment));
    return rule;
}

} // namespace

TypePtr hidden_column_type(std::string_view name) {
    if (name == row_exists_column)
        return simple_type(TypeId::UInt8);
    if (name == block_number_column || name == block_offset_column || name == part_offset_column ||
        name == merged_source_column)
        return simple_type(TypeId::UInt64);
    return nullptr;
}

Error obstacle_of(const Expr& opaque) {
    return Error::refused(opaque.obstacle);
}

const TypePtr& type_of(const Expr& expr) {
    if (!expr.type)
        throw obstacle_of(expr);
    return expr.type;
}

std::vector<NameAndType> required_columns(const std::vector<ExprPtr>& expressions) {
    std::vector<NameAndType> columns;
    std::unordered_set<std::string> seen;
    for (const ExprPtr& expression : expressions) {
        for (NameAndType& column : required_columns(*expression)) {
            if (seen.insert(column.name).second)
                columns.push_back(std::move(column));
        }
    }
    return columns;
}

std::vector<TypePtr> KeyDefinition::types() const {
    std::vector<TypePtr> result;
    result.reserve(size());
    for (const ExprPtr& expression : expressions)
        result.push_back(type_of(*expression));
    return result;
}

const ColumnDefinition* TableDefinition::find_column(const std::string& name) const {
    const auto found = positions.find(name);
    return found == positions.end() ? nullptr : &columns[found->second];
}

const ProjectionDefinition* TableDefinition::find_projection(std::string_view name) const {
    const auto found = std::ranges::find(projections, name, &ProjectionDefinition::name);
    return found == projections.end() ? nullptr : &*found;
}

Scope TableDefinition::scope() const {
    const auto find = [this](const std::string& name) -> ExprPtr {
        if (const ColumnDefinition* column = find_column(name))
            return reference_to(*column);
        if (const auto alias = aliases.find(name); alias != aliases.end())
            return alias->second;
        const TypePtr hidden = hidden_column_type(name);
        return hidden ? column_expr(name, hidden) : nullptr;
    };
    return {find, context, true};
}

bool merges_change(const TableDefinition& table, const std::vector<NameAndType>& key_columns) {
    return std::ranges::any_of(key_columns, [&](const NameAndType& column) {
        const auto sets_it = [&](const TtlRule& rule) {
            return std::ranges::count(rule.assignments, column.name, &TtlSet::column) != 0;
        };
        return std::ranges::any_of(table.ttl, sets_it) ||
               (table.engine.kind == Engine::aggregating && column.type->aggregate);
    });
}

TableDefinitionPtr bind_table(CreateTable syntax, const BindOptions& options) {
    if (syntax.fault)
        throw Error(*syntax.fault);
    if (syntax.is_view && !syntax.target.empty())
        throw Error::usage(fmt::format("this view stores its rows in the table {}", syntax.target),
                           "give the definition of that table");
    TableDefinition table{
        .syntax = std::move(syntax), .context = options.context, .is_confirmed = options.is_confirmed};
    table.settings.apply(options.server_defaults);
    table.settings.apply(table.syntax.settings);
    table.settings.apply(options.settings);
    bind_columns(table);
    bind_engine(table);
    bind_sorting_key(table);
    bind_partition_key(table);
    if (table.syntax.sample_by)
        table.sampling_key = bind_key_element(table, *table.syntax.sample_by, "SAMPLE BY");
    bind_skip_indexes(table);
    for (const TtlClause& clause : table.syntax.ttl)
        table.ttl.push_back(bind_ttl(table, clause));
    for (const ProjectionClause& clause : table.syntax.projections) {
        if (table.find_projection(clause.name) != nullptr)
            throw Error::usage(fmt::format("projection {} is declared twice", clause.name));
        table.projections.push_back(bind_projection(table, clause));
    }
    return std::make_shared<const TableDefinition>(std::move(table));
}

TableDefinitionPtr bind_table(std::string_view sql, const BindOptions& options) {
    return bind_table(parse_create_table(sql), options);
}

} // namespace parts
