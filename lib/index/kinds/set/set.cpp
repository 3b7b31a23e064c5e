#include "formats/column/distinct_keys.h"
#include "formats/column/encodings/native.h"
#include "formats/column/encodings/row_binary.h"
#include "lib/index/kinds/minmax/minmax.h"

#include <algorithm>

// A payload has a count, then each expression's distinct rows as a Native column. The count is 0 if there were too
// many.
//
// Must agree with ClickHouse's MergeTreeIndexSet.

namespace parts {
namespace {

/// Empty if there were too many.
std::vector<Column> read_members(ByteReader& in, const std::vector<TypePtr>& types) {
    std::vector<Column> members;
    if (const auto rows = in.read<uint64_t>(); rows != 0)
        for (const TypePtr& type : types)
            members.push_back(read_native(in, type, rows));
    return members;
}

std::vector<ColumnPtr> shared_columns(std::vector<Column> columns) {
    std::vector<ColumnPtr> shared;
    shared.reserve(columns.size());
    for (Column& column : columns)
        shared.push_back(std::make_shared<const Column>(std::move(column)));
    return shared;
}

class SetBuilder final : public GranuleBuilder {
public:
    SetBuilder(std::vector<TypePtr> types, uint64_t max_rows)
        : types_(std::move(types)), max_rows_(max_rows), members_(types_.begin(), types_.end()) {}

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        const Buffer<uint32_t> rows = note_new_rows(values, begin, end);
        for (size_t i = 0; i < values.size(); ++i)
            members_[i].append_rows(*values[i], rows);
    }
    void absorb(GranuleBuilder& later) override {
        auto& other = static_cast<SetBuilder&>(later);
        // A builder that has overflowed holds one row too many, so this one then overflows too.
        add(shared_columns(std::move(other.members_)), 0, other.distinct_.size());
    }
    void write(Bytes& out) override {
        put<uint64_t>(out, overflowed() ? 0 : distinct_.size());
        for (size_t i = 0; i < members_.size() && !overflowed(); ++i)
            write_native(members_[i], out);
    }
    bool is_covered_by(StoredGranule stored) override {
        const std::vector<ColumnPtr> members = shared_columns(read_members(stored.in, types_));
        if (members.empty() || overflowed())
            return members.empty();
        SetBuilder both(types_, 0);
        both.note_new_rows(members, 0, members.front()->size());
        return both.note_new_rows(shared_columns(members_), 0, distinct_.size()).empty();
    }
    void clear() override {
        std::ranges::for_each(members_, &Column::clear);
        distinct_.clear();
    }

private:
    [[nodiscard]] bool overflowed() const { return max_rows_ != 0 && distinct_.size() > max_rows_; }

    Buffer<uint32_t> note_new_rows(std::span<const ColumnPtr> values, size_t begin, size_t end) {
        const Column& first = *values.front();
        const bool has_one_dictionary = values.size() == 1 && first.type->layout == Layout::dictionary;
        std::vector<uint8_t> key_seen(has_one_dictionary ? first.children[0].size() : 0);
        Buffer<uint32_t> rows;
        for (size_t row = begin; row < end && !overflowed(); ++row) {
            if (has_one_dictionary && std::exchange(key_seen[first.values<uint32_t>()[row]], 1) != 0)
                continue;
            const size_t known = distinct_.size();
            if (distinct_.insert(key_of(values, row)) == known)
                rows.push_back(static_cast<uint32_t>(row));
        }
        return rows;
    }
    std::string_view key_of(std::span<const ColumnPtr> values, size_t row) {
        if (types_.size() == 1 && types_.front()->children.empty())
            return values.front()->bytes_at(row);
        key_.clear();
        for (const ColumnPtr& column : values)
            write_value(*column, row, key_);
        return view(key_);
    }

    std::vector<TypePtr> types_;
    uint64_t max_rows_; ///< 0 for no limit.
    DistinctKeys distinct_;
    std::vector<Column> members_;
    Bytes key_;
};

Column least_and_greatest_of(const Column& values) {
    uint32_t ends[2] = {0, 0};
    for (uint32_t row = 1; row < values.size(); ++row) {
        ends[0] = compare_rows(values, row, values, ends[0]) < 0 ? row : ends[0];
        ends[1] = compare_rows(values, row, values, ends[1]) > 0 ? row : ends[1];
    }
    return take(values, ends);
}

std::vector<Column> with_nulls_cleared(std::vector<Column> columns) {
    for (Column& column : columns) {
        column = without_low_cardinality(column);
        if (column.type->layout == Layout::nullable)
            std::ranges::fill(column.data, 0);
    }
    return columns;
}

/// Evaluates the leaves that read only the index's expressions on each stored row. For an OR across indexes it
/// reports only what the least and the greatest value show, as ClickHouse does.
class SetCondition final : public GranularCondition {
public:
    SetCondition(const Filter& filter, const SkipIndexDefinition& index)
        : GranularCondition(filter, index), extremes_(filter, index) {
        std::vector<ExprPtr> inputs = index.key.expressions;
        std::erase_if(inputs, holds_interval);
        for (const Filter::Leaf& leaf : filter.leaves()) {
            const ExprPtr test = over_inputs(leaf.expression, inputs);
            const bool usable =
                test && test->kind != ExprKind::opaque && (is_constant(test) || !required_columns(*test).empty());
            // ClickHouse does not take a LowCardinality(Nullable) result for a truth value.
            const bool is_truth = usable && (test->type->id != TypeId::LowCardinality || !is_nullable(*test->type));
            tests_.push_back(is_truth ? test : nullptr);
        }
    }

    [[nodiscard]] bool is_useful() const {
        return std::ranges::any_of(tests_, [](const ExprPtr& test) { return test && !is_constant(test); });
    }

    [[nodiscard]] bool knows_leaf(size_t leaf) const override { return tests_[leaf] != nullptr; }

    [[nodiscard]] std::string inexact_beside(std::span<const SkipIndexDefinition> indexes) const override {
        const std::vector<ExprPtr>& own = index().key.expressions;
        const bool has_rival = std::ranges::any_of(indexes, [&](const SkipIndexDefinition& other) {
            return other.name != index().name && std::ranges::any_of(other.key.expressions, [&](const ExprPtr& key) {
                       return position_in(own, *key).has_value();
                   });
        });
        for (const Filter::Leaf& leaf : filter().leaves()) {
            const Expr& test = *leaf.expression;
            if (std::ranges::none_of(own, [&](const ExprPtr& key) { return share_a_column(*key, test); }))
                continue;
            if (has_rival && leaf.is_alternative)
                return "which of two skip indexes on one column judges it under OR is not modelled";
            if (indexes.size() > 1 && test.is_call("notIn") && is_nullable(*test.arguments.front()->type))
                return "what a set index makes of NOT IN on a Nullable column beside an OR is not modelled";
        }
        return GranularCondition::inexact_beside(indexes);
    }

    std::optional<bool> may_match(StoredGranule stored, std::vector<bool>& leaves) const override {
        const std::vector<Column> members = read_members(stored.in, index().key.types());
        if (members.empty())
            return std::nullopt;
        std::vector<Column> ends;
        std::ranges::transform(members, std::back_inserter(ends), least_and_greatest_of);
        extremes_.judge_leaves(std::move(ends), leaves);
        const Block block = block_of_inputs(index().key.expressions, members);
        // A test that would give NULL is judged by the value that is stored under the NULL.
        const Block under_nulls = block_of_inputs(index().key.expressions, with_nulls_cleared(members));
        std::vector<Buffer<uint8_t>> truths;
        for (const ExprPtr& test : tests_)
            truths.push_back(test ? true_rows(*evaluate(*test, is_nullable(*test->type) ? under_nulls : block))
                                  : Buffer<uint8_t>());
        for (size_t row = 0; row < block.rows; ++row)
            if (!filter().can_exclude([&](size_t leaf) {
                    return tests_[leaf] && (truths[leaf][row] != 0) == filter().leaves()[leaf].negated;
                }))
                return true;
        return false;
    }

private:
    BoundsTest extremes_;
    std::vector<ExprPtr> tests_; ///< For each leaf; null for one that the index cannot evaluate.
};

class SetIndex final : public GranularIndex {
public:
    explicit SetIndex(const SkipIndexDefinition& index)
        : GranularIndex(index), max_rows_(index_argument<uint64_t>(index, 0)) {
        require_index_types(index, [](const TypePtr&) { return true; });
    }

    [[nodiscard]] std::unique_ptr<GranuleBuilder> make_builder(Purpose /*purpose*/) const override {
        return std::make_unique<SetBuilder>(definition().key.types(), max_rows_);
    }
    [[nodiscard]] std::unique_ptr<SkipCondition> condition(const Filter& filter) const override {
        auto condition = std::make_unique<SetCondition>(filter, definition());
        return condition->is_useful() ? std::move(condition) : nullptr;
    }

private:
    uint64_t max_rows_;
};

} // namespace

SkipIndexPtr bind_set_index(const SkipIndexDefinition& index) {
    return std::make_shared<SetIndex>(index);
}

} // namespace parts
