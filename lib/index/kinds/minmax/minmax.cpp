#include "lib/index/kinds/minmax/minmax.h"

#include "formats/column/encodings/row_binary.h"
#include "formats/column/extremes.h"
#include "formats/part/part.h"

#include <algorithm>

// A payload has, for each expression, the least value and the greatest, which is NULL if any is.
//
// Must agree with ClickHouse's MergeTreeIndexMinMax.

namespace parts {
namespace {

constexpr std::string_view old_minmax_extension = ".idx";

Column read_bounds(StoredGranule stored, const TypePtr& type) {
    Column bounds(without_low_cardinality(type));
    if (stored.extension == old_minmax_extension && type->id == TypeId::Nullable && stored.in.read<uint8_t>() != 0) {
        bounds.append_defaults(2);
        return bounds;
    }
    read_value(stored.in, bounds);
    read_value(stored.in, bounds);
    return bounds;
}

bool bounds_cover(const Column& stored, const Column& actual) {
    // Early versions leave NULL out of the bounds, and do not use them to look for it.
    if (actual.type->layout == Layout::nullable && (stored.data[1] == 0) != (actual.data[1] == 0))
        return actual.data[0] != 0 || compare_rows(stored, 0, actual, 0) <= 0;
    Extremes both(stored.type);
    both.add(stored, 0, 2);
    const Column before = both.bounds();
    both.add(actual, 0, 2);
    return compare_rows(before, 0, both.bounds(), 0) == 0 && compare_rows(before, 1, both.bounds(), 1) == 0;
}

/// ClickHouse orders NULL and NaN inside arrays one way for the least value and another for the greatest.
bool has_plain_extremes(const TypePtr& type) {
    if (type->layout != Layout::array)
        return std::ranges::all_of(type->children, has_plain_extremes);
    return std::ranges::none_of(std::array{TypeId::Nullable, TypeId::BFloat16, TypeId::Float32, TypeId::Float64},
                                [&](TypeId id) { return contains_type(*type, id); });
}

class MinMaxBuilder final : public GranuleBuilder {
public:
    explicit MinMaxBuilder(std::vector<TypePtr> types)
        : types_(std::move(types)), extremes_(types_.begin(), types_.end()) {}

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        for (size_t i = 0; i < values.size(); ++i)
            extremes_[i].add(*values[i], begin, end);
    }
    void absorb(GranuleBuilder& later) override {
        for (size_t i = 0; i < extremes_.size(); ++i) {
            const Column& bounds = static_cast<MinMaxBuilder&>(later).extremes_[i].bounds();
            extremes_[i].add(bounds, 0, bounds.size());
        }
    }
    void write(Bytes& out) override {
        for (const Extremes& extremes : extremes_) {
            write_value(extremes.bounds(), 0, out);
            write_value(extremes.bounds(), 1, out);
        }
    }
    bool is_covered_by(StoredGranule stored) override {
        for (size_t i = 0; i < types_.size(); ++i)
            if (!bounds_cover(read_bounds(stored, types_[i]), extremes_[i].bounds()))
                return false;
        return true;
    }
    void clear() override { std::ranges::for_each(extremes_, &Extremes::clear); }

private:
    std::vector<TypePtr> types_;
    std::vector<Extremes> extremes_;
};

class MinMaxCondition final : public GranularCondition {
public:
    MinMaxCondition(const Filter& filter, const SkipIndexDefinition& index)
        : GranularCondition(filter, index), test_(filter, index) {}

    [[nodiscard]] bool is_useful() const { return test_.is_useful(); }
    [[nodiscard]] bool knows_leaf(size_t leaf) const override { return test_.knows_leaf(leaf); }

    std::optional<bool> may_match(StoredGranule stored, std::vector<bool>& leaves) const override {
        std::vector<Column> bounds;
        for (const ExprPtr& expression : index().key.expressions)
            bounds.push_back(read_bounds(stored, expression->type));
        test_.judge_leaves(std::move(bounds), leaves);
        return may_hold(leaves);
    }

private:
    BoundsTest test_;
};

class MinMaxIndex final : public GranularIndex {
public:
    explicit MinMaxIndex(const SkipIndexDefinition& index) : GranularIndex(index) {
        require_index_types(index, has_plain_extremes);
    }

    [[nodiscard]] std::unique_ptr<GranuleBuilder> make_builder(Purpose /*purpose*/) const override {
        return std::make_unique<MinMaxBuilder>(definition().key.types());
    }
    [[nodiscard]] std::unique_ptr<SkipCondition> condition(const Filter& filter) const override {
        auto condition = std::make_unique<MinMaxCondition>(filter, definition());
        return condition->is_useful() && !seems_false(filter) ? std::move(condition) : nullptr;
    }

private:
    /// Servers before 21.9 know only the old extension. They allow no NULL in the index, so the bytes are the same.
    [[nodiscard]] std::string_view extension(const DerivedOutput& output) const override {
        const std::string old_file = stream_name(output).append(old_minmax_extension);
        const bool is_old = !output.like.empty() && std::ranges::all_of(output.like, [&](const Part* source) {
            return source->has_file(old_file);
        }) && std::ranges::none_of(definition().key.types(), [](const TypePtr& type) { return is_nullable(*type); });
        return is_old ? old_minmax_extension : ".idx2";
    }
};

} // namespace

bool BoundsTest::is_useful() const {
    for (size_t leaf = 0; leaf < leaves_; ++leaf)
        if (key_.bounds_key(leaf))
            return true;
    return false;
}

void BoundsTest::judge_leaves(std::vector<Column> bounds, std::vector<bool>& leaves) const {
    const KeyBox box = box_between_rows(std::move(bounds));
    for (size_t leaf = 0; leaf < leaves.size(); ++leaf)
        leaves[leaf] = key_.judge_leaf(leaf, box).can_be_true;
}

Column read_minmax_granules(const Part& part, const SkipIndexDefinition& index) {
    const TypePtr type = index.key.types().front();
    Column bounds(without_low_cardinality(type));
    visit_stored_granules(part, index, [&](StoredGranule stored) { bounds.append(read_bounds(stored, type)); });
    return bounds;
}

SkipIndexPtr bind_minmax_index(const SkipIndexDefinition& index) {
    return std::make_shared<MinMaxIndex>(index);
}

} // namespace parts
