#include "lib/merge/merged_shape.h"

#include "lib/rows/merge/ttl.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

bool any_source_stores(const Sources& sources, const std::string& column) {
    return std::ranges::any_of(sources, [&](const Part* source) { return supplies_column(*source, column); });
}

/// Whether an index or a projection would keep the column's values.
bool is_derived_from(const TableDefinition& table, const std::string& column) {
    const auto lists_it = [&](const std::vector<NameAndType>& columns) {
        return std::ranges::count(columns, column, &NameAndType::name) != 0;
    };
    return std::ranges::any_of(table.indexes, [&](const auto& index) { return lists_it(index.key.columns); }) ||
           std::ranges::any_of(table.projections, lists_it, &ProjectionDefinition::parent_columns);
}

} // namespace

PartName merged_name(const Sources& sources) {
    PartName name = sources.front()->name;
    for (const Part* source : sources) {
        name.absorb(source->name);
        // The server takes every mutation and patch up to this version as done.
        if (source->pending)
            name.mutation = std::max(name.mutation, source->pending->version);
    }
    for (const Part* source : sources)
        if (!name.covers(source->name) || name.level == UINT32_MAX)
            throw Error::refused("the part's level is so high that no name can cover it").in(source->directory);
    return name;
}

std::vector<std::string> merged_columns(const TableDefinition& table, const Sources& sources) {
    std::vector<std::string> names;
    const auto is_key_input = [&](const std::string& name) {
        return std::ranges::count(table.sorting_key.columns, name, &NameAndType::name) != 0;
    };
    for (const ColumnDefinition& column : table.columns) {
        // A column that no source has reads as its default afterwards too, so one that cannot be computed may wait.
        const ExprPtr& fill = column.default_expression;
        // One such as now() waits too, unless files derived from its present values would then disagree with it.
        const bool is_computed =
            fill && fill->kind != ExprKind::opaque && (fill->deterministic || is_derived_from(table, column.name));
        if (is_computed || is_key_input(column.name) || any_source_stores(sources, column.name))
            names.push_back(column.name);
    }
    if (names.empty())
        throw Error::refused("the parts have none of the table's columns",
                             "give the table's own definition with --schema")
            .in(sources.front()->directory);
    const auto add_hidden = [&](std::string_view column, bool enabled, std::string_view setting) {
        const std::string name(column);
        // A source that stores the column shows that the server's configuration asks for it.
        if (!table.settings.is_stated(setting))
            enabled = any_source_stores(sources, name);
        if (enabled && !has_group_by_ttl(table) && table.find_column(name) == nullptr)
            names.push_back(name);
    };
    add_hidden(block_number_column, table.settings.enable_block_number_column, "enable_block_number_column");
    add_hidden(block_offset_column, table.settings.enable_block_offset_column, "enable_block_offset_column");
    return names;
}

bool has_pending_changes(const Sources& sources) {
    return std::ranges::any_of(sources, [](const Part* source) { return source->pending != nullptr; });
}

} // namespace parts
