#include "lib/rows/merge/graphite_rollup.h"

#include "formats/base/quoting.h"
#include "lib/expr/cast.h"
#include "lib/expr/time_zone.h"
#include "lib/rows/row_source.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

namespace parts {
namespace {

/// Every zone's offset is a multiple of this. A longer precision counts from midnight.
constexpr uint32_t longest_absolute_precision = 900;
constexpr int64_t seconds_of_a_day = 86400;

void replace_column(Block& block, const std::string& name, Column values) {
    block.columns[std::ranges::find(block.names, name) - block.names.begin()] =
        std::make_shared<const Column>(std::move(values));
}

} // namespace

const GraphiteRules& graphite_rules(const TableDefinition& table) {
    if (!table.engine.rollup)
        throw Error::refused("the rollup rules of this GraphiteMergeTree are in the section <" +
                                 table.engine.rollup_section + "> of the server's configuration, which is out of sight",
                             "give the server's preprocessed_configs/config.xml with --config");
    const GraphiteRules& rules = *table.engine.rollup;
    if (rules.obstacle)
        throw Error(*rules.obstacle);
    const auto require_column = [&](const std::string& name, std::initializer_list<TypeId> types) {
        const ColumnDefinition* column = table.find_column(name);
        if (column == nullptr)
            throw Error::refused("the rollup rules name the column " + quote_name_if_needed(name) +
                                     ", which the table lacks",
                                 "give the configuration of the table's own server with --config");
        if (types.size() != 0 && std::ranges::count(types, without_low_cardinality(column->type)->id) == 0)
            throw Error::refused(fmt::format("a rollup of the column {} of type {} is not supported",
                                             quote_name_if_needed(name), column->type->name));
    };
    require_column(rules.path_column, {TypeId::String, TypeId::FixedString});
    require_column(rules.time_column, {TypeId::UInt32, TypeId::UInt64, TypeId::Int32, TypeId::Int64, TypeId::DateTime});
    require_column(rules.value_column, {TypeId::Float64});
    require_column(rules.version_column, {});
    return rules;
}

std::vector<ExprPtr> roundings_by_local_time(const TableDefinition& table) {
    const GraphiteRules& rules = graphite_rules(table);
    std::vector<ExprPtr> roundings;
    for (const GraphitePattern& pattern : rules.patterns)
        for (const GraphiteRetention& retention : pattern.retentions)
            if (retention.precision > longest_absolute_precision)
                roundings.push_back(bind_expression(
                    fmt::format("(toUInt32({0}) - toUInt32(toStartOfDay(toDateTime(toUInt32({0}))))) % {1}",
                                quote(rules.time_column, '`'), retention.precision),
                    table.scope()));
    return roundings;
}

/// Each bucket becomes one row.
struct GraphiteRollup::Buckets {
    std::vector<uint32_t> first_rows;
    std::vector<int64_t> times;
    std::vector<const AggregateFunction*> functions; ///< Null where the last point's value stays.
    std::vector<uint32_t> first_points;              ///< Places in `points`, and then its size.
    std::vector<uint32_t> points;

    [[nodiscard]] std::span<const uint32_t> points_of(size_t bucket) const {
        return std::span(points).first(first_points[bucket + 1]).subspan(first_points[bucket]);
    }
    [[nodiscard]] std::vector<uint32_t> last_points() const {
        std::vector<uint32_t> last(times.size());
        for (size_t bucket = 0; bucket < last.size(); ++bucket)
            last[bucket] = points_of(bucket).back();
        return last;
    }
};

GraphiteRollup::GraphiteRollup(const TableDefinition& table)
    : table_(table), rules_(graphite_rules(table)), patterns_(rules_),
      now_(table.context.now.value_or(std::time(nullptr))), zone_(TimeZone::named(table.context.timezone)),
      order_(table.sorting_key, Error::refused("the rollup takes rows out of the sorting key's order")) {}

int64_t GraphiteRollup::rounded(int64_t time, const std::vector<GraphiteRetention>& retentions) const {
    const auto kept =
        std::ranges::find_if(retentions, [&](const auto& retention) { return now_ - time >= retention.age; });
    if (kept == retentions.end())
        return time;
    if (kept->precision <= longest_absolute_precision)
        return time - time % kept->precision;
    const int64_t local = zone_.to_local(time);
    const int64_t midnight =
        zone_.first_time_at(local - (local % seconds_of_a_day + seconds_of_a_day) % seconds_of_a_day);
    return time - (time - midnight) % kept->precision;
}

GraphiteRollup::Buckets GraphiteRollup::find_buckets(const Block& input) const {
    const Column& paths = *input.find(rules_.path_column);
    const Column& versions = *input.find(rules_.version_column);
    const Column seconds = cast_column(*input.find(rules_.time_column), simple_type(TypeId::Int64), table_.context);
    const std::span<const int64_t> times = seconds.values<int64_t>();
    std::vector<uint32_t> path_starts;
    for (uint32_t row = 0; row < input.rows; ++row)
        if (row == 0 || compare_rows(paths, row - 1, paths, row) != 0)
            path_starts.push_back(row);
    const std::vector<PathRule> path_rules = patterns_.rules_for(take(paths, path_starts));
    path_starts.push_back(static_cast<uint32_t>(input.rows));

    Buckets buckets;
    for (size_t path = 0; path < path_rules.size(); ++path) {
        const auto [retentions, function] = path_rules[path];
        for (uint32_t row = path_starts[path]; row < path_starts[path + 1]; ++row) {
            const bool starts_path = row == path_starts[path];
            if (!starts_path && times[row] == times[row - 1]) {
                if (compare_rows(versions, row, versions, buckets.points.back()) >= 0)
                    buckets.points.back() = row;
                continue;
            }
            const int64_t time = retentions != nullptr ? rounded(times[row], *retentions) : times[row];
            if (starts_path || time != buckets.times.back()) {
                buckets.first_rows.push_back(row);
                buckets.times.push_back(time);
                buckets.functions.push_back(function);
                buckets.first_points.push_back(static_cast<uint32_t>(buckets.points.size()));
            }
            buckets.points.push_back(row);
        }
    }
    buckets.first_points.push_back(static_cast<uint32_t>(buckets.points.size()));
    return buckets;
}

Column GraphiteRollup::values_of(const Buckets& buckets, const Column& values) const {
    const Column plain = without_low_cardinality(values);
    std::vector<uint32_t> chosen = buckets.last_points();
    Column results = plain;
    for (const AggregateFunctionPtr& function : patterns_.functions()) {
        std::vector<uint32_t> rows;
        std::vector<uint32_t> groups;
        uint32_t group = 0;
        for (size_t bucket = 0; function && bucket < chosen.size(); ++bucket) {
            if (buckets.functions[bucket] != function.get())
                continue;
            std::ranges::copy(buckets.points_of(bucket), std::back_inserter(rows));
            groups.resize(rows.size(), group);
            chosen[bucket] = static_cast<uint32_t>(results.size() + group++);
        }
        if (group == 0)
            continue;
        const std::unique_ptr<AggregateStates> states = function->create_states();
        states->resize(group);
        const Column arguments = take(plain, rows);
        states->add(std::array{&arguments}, groups);
        states->finalize(results);
    }
    return with_type(take(results, chosen), values.type);
}

void GraphiteRollup::require_same_partition(const Block& before, const Block& after) const {
    for (const ExprPtr& element : table_.partition_key.expressions) {
        const auto is_kept = [&](const NameAndType& column) {
            return before.find(column.name) == after.find(column.name);
        };
        if (std::ranges::all_of(required_columns(*element), is_kept))
            continue;
        const ColumnPtr old_values = evaluate(*element, before);
        const ColumnPtr new_values = evaluate(*element, after);
        for (size_t row = 0; row < before.rows; ++row)
            if (compare_rows(*old_values, row, *new_values, row) != 0)
                throw Error::refused("the rollup moves a row out of its partition, where queries would not find it");
    }
}

Block GraphiteRollup::apply(const Block& block, bool is_last) {
    const size_t held = held_.rows;
    const Block input = held == 0 ? block : join_ranges({{std::exchange(held_, {}), 0, held}, {block, 0, block.rows}});
    Buckets buckets = find_buckets(input);
    if (!is_last && input.rows != 0) {
        const std::span<const uint32_t> points = buckets.points_of(buckets.times.size() - 1);
        std::vector<uint32_t> rows{buckets.first_rows.back()};
        std::ranges::remove_copy(points, std::back_inserter(rows), buckets.first_rows.back());
        held_ = take(input, rows);
        buckets.first_rows.pop_back();
        buckets.times.pop_back();
    }
    const Block first_rows = take(input, buckets.first_rows);
    Block rolled = first_rows;
    Column times(simple_type(TypeId::Int64));
    std::ranges::copy(buckets.times, times.extend<int64_t>(buckets.times.size()).begin());
    replace_column(rolled, rules_.version_column, take(*input.find(rules_.version_column), buckets.last_points()));
    replace_column(rolled, rules_.time_column,
                   cast_column(times, input.find(rules_.time_column)->type, table_.context));
    replace_column(rolled, rules_.value_column, values_of(buckets, *input.find(rules_.value_column)));
    require_same_partition(first_rows, rolled);
    order_.add(rolled);
    return rolled;
}

} // namespace parts
