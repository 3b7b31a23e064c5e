#include "lib/scan/zone_uses.h"

#include "formats/base/quoting.h"
#include "lib/expr/zone_use.h"
#include "lib/rows/merge/graphite_rollup.h"
#include "lib/rows/merge/ttl.h"
#include "lib/table/changes/pending_changes.h"

#include <algorithm>

namespace parts {

namespace {

/// False for a default such as now() or toDateTime(0), which is the same moment in every zone.
bool default_may_depend_on_zone(const TableDefinition& table, const ColumnDefinition& column) {
    const ExprPtr& value = column.default_expression;
    if (!value || !value->deterministic)
        return false;
    const auto clause = std::ranges::find(table.syntax.columns, column.name, &ColumnClause::name);
    return value->kind != ExprKind::constant || clause == table.syntax.columns.end() ||
           formatted_text(*clause->default_expression).find('\'') != std::string::npos;
}

} // namespace

void ZoneUses::add(Use use) {
    if (use.value && use.value->type && depends_on_server_zone(*use.value) &&
        known_.emplace(use.source, use.value->name).second)
        uses_.push_back(std::move(use));
}

void ZoneUses::add(const ZoneUses& others) {
    for (const Use& use : others.uses_)
        add(use);
}

void ZoneUses::add_each(const std::string& what, const std::vector<ExprPtr>& values, const Part* source) {
    for (const ExprPtr& value : values)
        add({what, value, source});
}

void ZoneUses::add_reading(const TableDefinition& table, SourceSpan sources, const std::vector<std::string>& names) {
    for (const Part* source : sources) {
        if (source->rows == 0)
            continue;
        for (const ColumnDefinition& column : table.columns) {
            if (!names.empty() && std::ranges::count(names, column.name) == 0)
                continue;
            if (const std::optional<size_t> position = stored_position(*source, column.name)) {
                const auto& [name, type] = (*source->columns)[*position];
                if (type->name != column.type->name && !column.obstacle &&
                    source->columns->refusal(*position) == nullptr)
                    add({"the new type of " + quote_name_if_needed(column.name),
                         cast_expr(column_expr(name, type), column.type, table.context), source, true});
            } else if (default_may_depend_on_zone(table, column)) {
                add({"the default of " + quote_name_if_needed(column.name), column.default_expression, source});
            }
        }
        if (!source->pending)
            continue;
        for (const ChangeStep& step : source->pending->steps) {
            add_each("a mutation", step.values, source);
            add({"a mutation", step.where, source});
        }
    }
}

void ZoneUses::add_merging(const TableDefinition& table) {
    add_each("the sorting key", table.sorting_key.expressions);
    if (table.engine.kind == Engine::graphite)
        add_each("the rollup", roundings_by_local_time(table));
}

void ZoneUses::add_skip_indexes(const TableDefinition& table) {
    for (const SkipIndexDefinition& index : table.indexes)
        add_each("index " + quote_name_if_needed(index.name), index.key.expressions);
}

void ZoneUses::add_partition_key(const TableDefinition& table) {
    add_each("the partition key", table.partition_key.expressions);
}

void ZoneUses::add_ttl(const TableDefinition& table) {
    for (const TtlEntry& entry : ttl_entries(table))
        if (entry.expression->type)
            add_each("the TTL", {expiry_moment(entry.expression, table.context), entry.where});
    for (const ColumnDefinition& column : table.columns)
        if (column.ttl)
            add({"the TTL", column.default_expression});
    for (const TtlRule& rule : table.ttl) {
        for (const TtlSet& assignment : rule.assignments) {
            add({"the TTL", assignment.value});
            for (const AggregateCall& call : assignment.aggregates)
                add_each("the TTL", call.arguments);
        }
    }
}

void ZoneUses::add_projection(const ProjectionDefinition& projection, bool is_merged) {
    const std::string what = "projection " + quote_name_if_needed(projection.name);
    add_each(what, projection.table->sorting_key.expressions);
    if (is_merged)
        return;
    add_each(what, projection.values);
    add({what, projection.where});
    for (const AggregateCall& call : projection.aggregates)
        add_each(what, call.arguments);
}

void ZoneUses::add_part_in_its_partition(const TableDefinition& table) {
    add_each("the sorting key", table.sorting_key.expressions);
    add_skip_indexes(table);
    add_ttl(table);
    for (const ProjectionDefinition& projection : table.projections)
        add_projection(projection);
}

} // namespace parts
