#include "lib/index/statistics/statistics_condition.h"

#include "lib/index/derived_writer.h"
#include "lib/index/part_keys.h"
#include "lib/index/statistics/field.h"
#include "lib/index/statistics/stored_statistics.h"

#include <algorithm>
#include <set>

namespace parts {
namespace {

bool has_bounds(StatisticSet kinds) {
    return kinds.has(Statistic::minmax) || kinds.has(Statistic::basic);
}

std::vector<ExprPtr> filtered_columns_with_bounds(const Filter& filter, const TableDefinition& table) {
    std::vector<ExprPtr> tests;
    std::ranges::transform(filter.leaves(), std::back_inserter(tests), &Filter::Leaf::expression);
    const std::vector<NameAndType> filtered = required_columns(tests);
    std::vector<NameAndType> columns = columns_with_bounds(table);
    std::erase_if(columns, [&](const NameAndType& column) {
        return std::ranges::count(filtered, column.name, &NameAndType::name) == 0;
    });
    return as_expressions(columns);
}

} // namespace

std::vector<NameAndType> columns_with_bounds(const TableDefinition& table) {
    const bool is_automatic = has_bounds(statistics_named(listed_names(table.settings.auto_statistics_types)));
    std::set<std::string> declared;
    for (const ColumnClause& clause : table.syntax.columns)
        if (has_bounds(statistics_named(clause.statistics)))
            declared.insert(clause.name);
    std::vector<NameAndType> columns;
    for (const ColumnDefinition& column : table.columns)
        if ((is_automatic || declared.contains(column.name)) && !column.obstacle &&
            has_numeric_bounds(*bare_type(column.type)))
            columns.push_back({column.name, column.type});
    return columns;
}

StatisticSet bounds_statistic(StatisticSet stored) {
    StatisticSet kind;
    kind.add(stored.has(Statistic::minmax) ? Statistic::minmax : Statistic::basic);
    return kind;
}

StatisticsBounds load_statistics_bounds(const Part& part, const TableDefinition& table) {
    const StoredStatistics stored(part);
    StatisticsBounds bounds;
    for (const auto& [name, type] : columns_with_bounds(table)) {
        const SummaryShape shape(type, bounds_statistic(stored.kinds(name)));
        const std::optional<ColumnSummary> summary = stored.summary(name, shape);
        if (!summary || summary->bounds().size() == 0)
            continue;
        KeyRange range = box_between_rows({summary->bounds()}).front();
        // Any part of a Nullable column may hold a NULL, which sorts last.
        if (is_nullable(*type))
            range.right = KeyValue::plus_infinity();
        bounds.emplace(name, std::move(range));
    }
    return bounds;
}

StatisticsCondition::StatisticsCondition(const Filter& filter, const TableDefinition& table)
    : filter_(filter), key_(filter, filtered_columns_with_bounds(filter, table)) {}

bool StatisticsCondition::may_match(const StatisticsBounds& bounds) const {
    std::vector<ExprPtr> known;
    KeyBox box;
    for (const ExprPtr& column : key_.key()) {
        if (const auto range = bounds.find(column->name); range != bounds.end()) {
            known.push_back(column);
            box.push_back(range->second);
        }
    }
    if (known.size() == key_.key().size())
        return key_.judge(box).can_be_true;
    return known.empty() || KeyCondition(filter_, std::move(known)).judge(box).can_be_true;
}

} // namespace parts
