#include "lib/rows/combine/row_combiner.h"

#include "lib/rows/source/part_rows.h"

#include <algorithm>
#include <set>

// Must agree with ClickHouse's SummingSortedAlgorithm and AggregatingSortedAlgorithm.

namespace parts {
namespace {

FoldPtr start_fold(const Treatment& treatment) {
    switch (treatment.kind) {
    case Treatment::last_value: return choosing_fold(RowChoice::last_value);
    case Treatment::sum: return summing_fold(treatment.type);
    case Treatment::aggregate: return aggregating_fold(treatment.type);
    case Treatment::summed_map: return map_summing_fold(treatment.map);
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
    : treatments_(choose_treatments(table, engine, columns)) {
    std::set<std::string> combined;
    for (const Treatment& treatment : treatments_.all)
        for (const ValuePlace& place : treatment.places)
            if (treatment.kind != Treatment::first_row)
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
    for (const Treatment& treatment : combiner.treatments_.all)
        folds_.push_back(start_fold(treatment));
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
        for (const ValuePlace& place : combiner_.treatments_.all[i].places)
            values.push_back(&element_at(*input.columns[place.column], place));
        folds_[i]->add(values, batch);
    }
}

Block Combination::finish() {
    const Treatments& treatments = combiner_.treatments_;
    Block result{.rows = first_rows_.rows};
    Buffer<uint8_t> nonzero;
    nonzero.append_zeros(result.rows);
    for (size_t i = 0; result.rows != 0 && i < folds_.size(); ++i) {
        const Treatment& treatment = treatments.all[i];
        std::vector<Column> values = std::exchange(folds_[i], nullptr)->finish();
        if (treatments.drops_zero_rows && treatment.kind == Treatment::sum)
            mark_nonzero(values.front(), nonzero);
        for (size_t j = 0; j < values.size(); ++j)
            element_at(columns_[treatment.places[j].column], treatment.places[j]) = std::move(values[j]);
    }
    for (size_t i = 0; i < columns_.size(); ++i)
        result.add(names_[i], std::move(columns_[i]));
    if (result.rows != 0)
        require_same_keys(result);
    return treatments.drops_zero_rows && std::ranges::count(nonzero, 0) != 0 ? filter_rows(result, nonzero) : result;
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
