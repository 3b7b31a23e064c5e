#include "lib/merge/merged_shape.h"

#include "lib/rows/merge/ttl.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

bool any_source_stores(const Sources& sources, const std::string& column) {
    return std::ranges::any_of(sources, [&](const Part* source) { return supplies_column(*source, column); });
}

} // namespace

PartName merged_name(const Sources& sources) {
    PartName name = sources.front()->name;
    for (const Part* source : sources)
        name.absorb(source->name);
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
        const bool is_computed = fill && fill->kind != ExprKind::opaque && fill->deterministic;
        if (is_computed || is_key_input(column.name) || any_source_stores(sources, column.name))
            names.push_back(column.name);
    }
    if (names.empty())
        throw Error::refused("the parts have none of the table's columns",
                             "give the table's own definition with --schema")
            .in(sources.front()->directory);
    for (const auto& [name, enabled] : {std::pair{block_number_column, table.settings.enable_block_number_column},
                                        std::pair{block_offset_column, table.settings.enable_block_offset_column}}) {
        if (enabled && !has_group_by_ttl(table) && table.find_column(std::string(name)) == nullptr)
            names.emplace_back(name);
    }
    return names;
}

std::vector<std::string> undeclared_columns(const TableDefinition& table, const Sources& sources) {
    std::set<std::string> names;
    const ColumnList* seen = nullptr;
    for (const Part* source : sources)
        if (std::exchange(seen, source->columns.get()) != source->columns.get())
            for (const NameAndType& column : *source->columns)
                if (table.find_column(column.name) == nullptr && !hidden_column_type(column.name))
                    names.insert(column.name);
    return {names.begin(), names.end()};
}

bool has_pending_changes(const Sources& sources) {
    return std::ranges::any_of(sources, [](const Part* source) { return source->pending != nullptr; });
}

} // namespace parts
