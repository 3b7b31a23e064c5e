#include "lib/rows/combine/row_combiner.h"

#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <set>

// Must agree with ClickHouse's SummingSortedAlgorithm and AggregatingSortedAlgorithm.

namespace parts {
namespace {

FoldPtr start_fold(const ColumnRule& rule) {
    switch (rule.kind) {
    case ColumnRule::last_value: return choosing_fold(RowChoice::last_value);
    case ColumnRule::sum: return summing_fold(rule.type);
    case ColumnRule::aggregate: return aggregating_fold(rule.type);
    case ColumnRule::summed_map: return map_summing_fold(rule.map);
    default: return choosing_fold(RowChoice::first);
    }
}

template <class ColumnOrConst>
ColumnOrConst& element_at(ColumnOrConst& whole, const ValuePlace& place) {
    ColumnOrConst* column = &whole;
    for (const size_t element : place.elements)
        column = &column->children[element];
    return *column;
}

/// In a Nullable column only NULL counts as zero.
void mark_nonzero(const Column& sums, std::span<uint8_t> nonzero) {
    Column zero(sums.type);
    zero.append_defaults(1);
    for (size_t row = 0; row < nonzero.size(); ++row)
        if (nonzero[row] == 0 && compare_rows(sums, row, zero, 0) != 0)
            nonzero[row] = 1;
}

} // namespace

RowCombiner::RowCombiner(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns)
    : rules_(choose_column_rules(table, engine, columns)) {
    std::set<std::string> combined;
    for (const ColumnRule& rule : rules_.all)
        for (const ValuePlace& place : rule.places)
            if (rule.kind != ColumnRule::first_row)
                combined.insert(columns[place.column]);
    const auto is_combined = [&](const NameAndType& input) { return combined.contains(input.name); };
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const ExprPtr& element : key->expressions)
            if (std::ranges::any_of(required_columns(*element), is_combined))
                exposed_keys_.push_back(element);
    key_inputs_ = required_columns(exposed_keys_);
}

Block RowCombiner::combine(const Block& input, const KeyOrder& order) const {
    Buffer<uint32_t> groups;
    const size_t count = number_groups(order.starts_group, groups);
    Combination combination(*this);
    combination.add_groups(input, {order.rows, groups, count});
    return combination.finish();
}

std::unique_ptr<Combination> RowCombiner::open_group() const {
    return std::make_unique<Combination>(*this);
}

Combination::Combination(const RowCombiner& combiner) : combiner_(combiner) {
    for (const ColumnRule& rule : combiner.rules_.all)
        folds_.push_back(start_fold(rule));
}

void Combination::add(const Block& input, std::span<const uint32_t> rows) {
    const std::vector<uint32_t> groups(rows.size());
    add_groups(input, {rows, groups, 1});
}

void Combination::add_groups(const Block& input, const GroupedRows& batch) {
    if (names_.empty()) {
        names_ = input.names;
        for (const ColumnPtr& column : input.columns)
            columns_.emplace_back(column->type);
    }
    if (batch.rows.empty())
        return;
    if (std::exchange(first_rows_.rows, batch.count) == 0) {
        for (const NameAndType& column : combiner_.key_inputs_) {
            const FoldPtr first = choosing_fold(RowChoice::first);
            first->add(std::array{input.find(column.name).get()}, batch);
            first_rows_.add(column.name, std::move(first->finish().front()));
        }
    }
    for (size_t i = 0; i < folds_.size(); ++i) {
        std::vector<const Column*> values;
        for (const ValuePlace& place : combiner_.rules_.all[i].places)
            values.push_back(&element_at(*input.columns[place.column], place));
        folds_[i]->add(values, batch);
    }
}

Block Combination::finish() {
    const ColumnRules& rules = combiner_.rules_;
    Block result{.rows = first_rows_.rows};
    Buffer<uint8_t> nonzero;
    nonzero.append_zeros(result.rows);
    for (size_t i = 0; result.rows != 0 && i < folds_.size(); ++i) {
        const ColumnRule& rule = rules.all[i];
        std::vector<Column> values = std::exchange(folds_[i], nullptr)->finish();
        if (rules.drops_zero_rows && rule.kind == ColumnRule::sum)
            mark_nonzero(values.front(), nonzero);
        for (size_t j = 0; j < values.size(); ++j)
            element_at(columns_[rule.places[j].column], rule.places[j]) = std::move(values[j]);
    }
    for (size_t i = 0; i < columns_.size(); ++i)
        result.add(names_[i], std::move(columns_[i]));
    if (result.rows != 0)
        require_same_keys(result);
    return rules.drops_zero_rows && std::ranges::count(nonzero, 0) != 0 ? filter_rows(result, nonzero) : result;
}

void Combination::require_same_keys(const Block& result) const {
    for (const ExprPtr& element : combiner_.exposed_keys_) {
        const ColumnPtr before = evaluate(*element, first_rows_);
        const ColumnPtr after = evaluate(*element, result);
        for (size_t row = 0; row < result.rows; ++row)
            if (compare_rows(*before, row, *after, row) != 0)
                throw Error::refused("combining rows changes their key " + element->name +
                                         ", so the part's indexes would not describe its rows",
                                     "copy the rows into a table whose keys read no combined column");
    }
}

} // namespace parts
