#include "lib/diff/comparison.h"

#include "formats/base/quoting.h"
#include "lib/expr/cast.h"
#include "lib/rows/row_hashes.h"
#include "lib/scan/bound_scan.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// Nothing for a table without a definition and without parts.
std::optional<std::vector<NameAndType>> columns_of(const TableSnapshot& table) {
    if (!table.projection.empty())
        throw Error::usage("a projection is no table", "give the part's or the table's directory").in(table.directory);
    if (!table.definition_file.path.empty()) {
        std::vector<NameAndType> columns;
        for (const ColumnDefinition& column : table.require_definition().columns)
            columns.push_back({column.name, column.type});
        return columns;
    }
    const std::vector<PartPlace> places = table.selected_places();
    return places.empty() ? std::nullopt : std::optional(visible_columns(table.load({&places.front(), 1}).front()));
}

TypePtr type_in(const std::vector<NameAndType>& columns, const std::string& name) {
    const auto found = std::ranges::find(columns, name, &NameAndType::name);
    return found == columns.end() ? nullptr : without_low_cardinality(found->type);
}

/// Null if there is none. The numbers of two Enums need not mean the same labels.
TypePtr type_for_both(const TypePtr& a, const TypePtr& b) {
    if (a->name == b->name)
        return a;
    if (!bare_type(a)->is_enum() && !bare_type(b)->is_enum())
        return common_type({a, b});
    const auto has_labels = [](const TypePtr& type) { return type->is_enum() || type->id == TypeId::String; };
    return has_labels(bare_type(a)) && has_labels(bare_type(b)) ? nullable_type(simple_type(TypeId::String)) : nullptr;
}

bool is_same_key(const KeyDefinition& a, const KeyDefinition& b) {
    const auto describe = [](const ExprPtr& element) {
        return element->name + " " + (element->type ? without_low_cardinality(element->type)->name : "");
    };
    return std::ranges::equal(a.expressions, b.expressions, {}, describe, describe);
}

bool has_same_rule(const TableDefinition& a, const TableDefinition& b) {
    const auto rule = [](const EngineDefinition& engine) {
        return std::tie(engine.kind, engine.sign, engine.version, engine.is_deleted, engine.columns);
    };
    return rule(a.engine) == rule(b.engine) && is_same_key(a.partition_key, b.partition_key) &&
           std::ranges::equal(a.sorting_key.expressions, b.sorting_key.expressions, {}, &Expr::name, &Expr::name);
}

void choose_compared_rows(const TableDefinition* a, const TableDefinition* b, const DiffOptions& options,
                          ComparisonPlan& plan) {
    if (a == nullptr || b == nullptr) {
        plan.notices.emplace_back("without a definition the engine is not known, so rows are compared as stored");
        const TableDefinition* known = a != nullptr ? a : b;
        if (known != nullptr && known->engine.kind != Engine::ordinary && !options.as_stored)
            plan.why_not_merged =
                Error::refused("one table is a " + known->engine.name + ", and the other has no definition",
                               "give it with --schema, or add --as-stored");
        return;
    }
    plan.by_partition = is_same_key(a->partition_key, b->partition_key);
    if (!plan.by_partition && !options.partitions.empty())
        throw Error::usage("the tables have different partition keys, so an id does not mean the same rows in both");
    if (!plan.by_partition)
        plan.notices.emplace_back("the partition keys differ, so each table is compared as a whole");
    if (options.as_stored || (a->engine.kind == Engine::ordinary && b->engine.kind == Engine::ordinary))
        return;
    if (!has_same_rule(*a, *b))
        plan.notices.emplace_back("the engines or keys differ, so rows are compared as stored");
    else if (a->engine.kind == Engine::graphite)
        plan.why_not_merged = Error::refused("what a Graphite rollup leaves depends on when the earlier ones ran",
                                             "compare the results of SELECT ... FINAL on the servers");
    else
        plan.merged = true;
}

bool reads(const KeyDefinition& key, const std::string& column) {
    return std::ranges::count(key.columns, column, &NameAndType::name) != 0;
}

/// Floats are rounded at each addition, so their sum depends on which parts met first.
bool is_float_sum(const TableDefinition& table, const ColumnDefinition& column) {
    const Type& type = *column.type;
    if (!contains_type(type, TypeId::Float32) && !contains_type(type, TypeId::Float64) &&
        !contains_type(type, TypeId::BFloat16))
        return false;
    const EngineDefinition& engine = table.engine;
    if (type.aggregate)
        return (engine.kind == Engine::summing || engine.kind == Engine::aggregating) &&
               type.aggregate->function.starts_with("sum");
    return engine.kind == Engine::summing && !reads(table.sorting_key, column.name) &&
           !reads(table.partition_key, column.name) &&
           (engine.columns.empty() || std::ranges::count(engine.columns, column.name) != 0 ||
            column.name.find("Map.") != std::string::npos);
}

void add_compared(const std::string& name, const TypePtr& type, const TableDefinition* table, ComparisonPlan& plan) {
    const ColumnDefinition* declared = table != nullptr ? table->find_column(name) : nullptr;
    plan.columns.push_back(
        {.name = name,
         .type = without_low_cardinality(type),
         .is_key = declared != nullptr && reads(table->sorting_key, name),
         .is_unstable = has_unstable_states(*type) || (plan.merged && is_float_sum(*table, *declared))});
}

void choose_columns(TablePair tables, const DiffOptions& options, ComparisonPlan& plan) {
    const auto& [first, second] = plan.stored;
    std::vector<std::string> names = options.columns;
    for (size_t side = 0; side < 2 && options.columns.empty(); ++side)
        for (const NameAndType& column : plan.stored[side])
            if (side == 0 || !type_in(first, column.name))
                names.push_back(column.name);
    for (const std::string& name : names) {
        const TypePtr a = type_in(first, name);
        const TypePtr b = type_in(second, name);
        const std::string shown = quote_name_if_needed(name);
        if (!a && !b)
            throw Error::usage("neither table stores a column " + shown);
        if ((!a && !tables[0]->definition) || (!b && !tables[1]->definition))
            throw Error::refused("some parts lack the column " + shown + ", and only a definition gives its default",
                                 "give the definition with --schema, or choose common columns with --columns")
                .in(tables[a ? 1 : 0]->directory);
        if (!a || !b)
            plan.notices.push_back(fmt::format("only the {} table has a column {}", a ? "first" : "second", shown));
        else if (a->name != b->name)
            plan.notices.push_back(
                fmt::format("column {} is {} in the first table and {} in the second", shown, a->name, b->name));
        if (const TypePtr type = a && b ? type_for_both(a, b) : nullptr)
            add_compared(name, type, tables[0]->definition.get(), plan);
        else
            plan.mismatched.push_back(name);
    }
    std::ranges::stable_partition(plan.columns, &ComparedColumn::is_key);
}

} // namespace

ComparisonPlan plan_comparison(TablePair tables, const DiffOptions& options) {
    const auto first = columns_of(*tables[0]);
    const auto second = columns_of(*tables[1]);
    ComparisonPlan plan;
    choose_compared_rows(tables[0]->definition.get(), tables[1]->definition.get(), options, plan);
    if (first || second) {
        plan.stored = {first ? *first : *second, second ? *second : *first};
        choose_columns(tables, options, plan);
    }
    return plan;
}

} // namespace parts
