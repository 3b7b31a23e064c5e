#include "lib/rows/merge/row_combiner.h"

#include "lib/rows/merge/summing.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

bool is_read_by_a_key(const TableDefinition& table, const std::string& column) {
    const auto reads = [&](const KeyDefinition& key) {
        return std::ranges::find(key.columns, column, &NameAndType::name) != key.columns.end();
    };
    return reads(table.sorting_key) || reads(table.partition_key);
}

bool row_is_null(const Column& column, size_t row) {
    if (column.type->layout == Layout::dictionary)
        return row_is_null(column.children[0], column.values<uint32_t>()[row]);
    return column.type->layout == Layout::nullable && column.data[row] != 0;
}

Column last_not_null(const Column& input, const KeyOrder& order, Groups groups, Buffer<uint32_t> chosen) {
    for (size_t i = 0; i < groups.size(); ++i)
        if (!row_is_null(input, order.rows[i]))
            chosen[groups[i]] = order.rows[i];
    return take(input, chosen);
}

} // namespace

RowCombiner::RowCombiner(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns) {
    const std::vector<std::string>& listed = table.engine.columns;
    for (const std::string& name : columns) {
        const ColumnDefinition* column = table.find_column(name);
        Treatment& treatment = treatments_.emplace_back(Treatment::first_row);
        if (column == nullptr || is_read_by_a_key(table, name) ||
            (!listed.empty() && std::ranges::find(listed, name) == listed.end()))
            continue;
        if (column->type->aggregate)
            treatment = Treatment::aggregate;
        else if (column->type->id == TypeId::Tuple && table.settings.allow_tuple_element_aggregation)
            throw Error::refused("allow_tuple_element_aggregation is not supported, and column " + name +
                                 " is a Tuple");
        else if (engine == Engine::coalescing)
            treatment = Treatment::last_not_null;
        else if (engine == Engine::summing && is_summable(column->type))
            treatment = Treatment::sum;
    }
    if (engine == Engine::summing)
        find_summed_maps(table, columns);
    drops_zero_rows_ = std::ranges::count(treatments_, Treatment::sum) != 0 && maps_.empty() &&
                       std::ranges::count(treatments_, Treatment::aggregate) == 0;
}

void RowCombiner::find_summed_maps(const TableDefinition& table, const std::vector<std::string>& columns) {
    std::map<std::string, std::vector<size_t>> nested;
    for (size_t i = 0; i < columns.size(); ++i) {
        const ColumnDefinition* column = table.find_column(columns[i]);
        const std::string prefix = columns[i].substr(0, columns[i].find('.'));
        if (column != nullptr && column->type->id == TypeId::Array && !column->type->aggregate &&
            prefix != columns[i] && prefix.ends_with("Map"))
            nested[prefix].push_back(i);
    }
    for (const auto& [prefix, members] : nested) {
        std::vector<NameAndType> described;
        for (const size_t member : members)
            described.push_back({columns[member], table.find_column(columns[member])->type});
        const std::vector<bool> is_key = summed_map_keys(described);
        if (is_key.empty() ||
            std::ranges::any_of(members, [&](size_t i) { return is_read_by_a_key(table, columns[i]); }))
            continue;
        maps_.push_back({members, is_key});
        for (const size_t member : members)
            treatments_[member] = Treatment::map_member;
    }
}

Block RowCombiner::combine(const Block& input, const KeyOrder& order) const {
    Buffer<uint32_t> groups;
    const size_t count = number_groups(order.starts_group, groups);
    const Buffer<uint32_t> firsts = first_rows(order);
    Buffer<uint8_t> nonzero;
    nonzero.append_zeros(count);
    std::vector<Column> columns(treatments_.size());
    for (size_t i = 0; i < columns.size(); ++i) {
        const Column& rows = *input.columns[i];
        switch (treatments_[i]) {
        case Treatment::first_row: columns[i] = take(rows, firsts); break;
        case Treatment::aggregate: columns[i] = combine_rows(take(rows, order.rows), groups, count); break;
        case Treatment::last_not_null: columns[i] = last_not_null(rows, order, groups, firsts); break;
        case Treatment::sum:
            columns[i] = sum_rows(take(rows, order.rows), groups, count);
            mark_nonzero(columns[i], nonzero);
            break;
        case Treatment::map_member: break;
        }
    }
    for (const SummedMap& map : maps_) {
        std::vector<Column> members;
        members.reserve(map.members.size());
        for (const size_t member : map.members)
            members.push_back(take(*input.columns[member], order.rows));
        members = sum_map_rows(members, map.is_key, groups, count);
        for (size_t i = 0; i < members.size(); ++i)
            columns[map.members[i]] = std::move(members[i]);
    }
    Block result{.rows = count};
    for (size_t i = 0; i < columns.size(); ++i)
        result.add(input.names[i], std::move(columns[i]));
    return drops_zero_rows_ && std::ranges::count(nonzero, 0) != 0 ? filter_rows(result, nonzero) : result;
}

} // namespace parts
