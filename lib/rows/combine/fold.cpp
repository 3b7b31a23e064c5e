#include "lib/rows/combine/fold.h"

#include "formats/base/wide_integer.h"
#include "lib/expr/operand.h"

#include <algorithm>
#include <bit>

namespace parts {
namespace {

std::vector<Column> only(Column column) {
    std::vector<Column> columns;
    columns.push_back(std::move(column));
    return columns;
}

class ChoosingFold final : public Fold {
public:
    explicit ChoosingFold(RowChoice choice) : choice_(choice) {}

    void add(Arguments columns, const GroupedRows& batch) override {
        Column winners = take(*columns[0], choose(*columns[0], batch));
        if (!chosen_.type || beats(winners, 0, chosen_, 0))
            chosen_ = std::move(winners);
    }
    std::vector<Column> finish() override { return only(std::move(chosen_)); }

private:
    [[nodiscard]] Buffer<uint32_t> choose(const Column& column, const GroupedRows& batch) const {
        Buffer<uint32_t> winners(batch.count);
        for (size_t i = batch.rows.size(); i-- > 0;)
            winners[batch.groups[i]] = batch.rows[i];
        if (choice_ != RowChoice::first && batch.count != batch.rows.size())
            for (size_t i = 0; i < batch.rows.size(); ++i)
                if (uint32_t& held = winners[batch.groups[i]]; beats(column, batch.rows[i], column, held))
                    held = batch.rows[i];
        return winners;
    }

    [[nodiscard]] bool beats(const Column& later, size_t row, const Column& earlier, size_t held) const {
        if (choice_ == RowChoice::first || (is_nullable(*later.type) && is_null_at(later, row)))
            return false;
        if (choice_ == RowChoice::last_value || (is_nullable(*earlier.type) && is_null_at(earlier, held)))
            return true;
        return choice_ != RowChoice::first_value &&
               compare_rows(later, row, earlier, held) * (choice_ == RowChoice::least ? -1 : 1) > 0;
    }

    RowChoice choice_;
    Column chosen_;
};

struct BrainFloat {
    uint16_t bits;
    [[nodiscard]] float widened() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
    BrainFloat operator+(BrainFloat other) const {
        return {static_cast<uint16_t>(std::bit_cast<uint32_t>(widened() + other.widened()) >> 16)};
    }
};

template <class T>
void add_to_groups(const Column& values, const char* nulls, const GroupedRows& batch, Column& sums) {
    for (size_t i = 0; i < batch.rows.size(); ++i) {
        const size_t row = batch.rows[i];
        char* sum = sums.data.data() + batch.groups[i] * sizeof(T);
        if (nulls == nullptr || nulls[row] == 0)
            store(sum, static_cast<T>(load<T>(sum) + load<T>(values.data.data() + row * sizeof(T))));
    }
}

auto* adder_of(const Type& type) {
    switch (type.id) {
    case TypeId::BFloat16: return add_to_groups<BrainFloat>;
    case TypeId::Float32: return add_to_groups<float>;
    case TypeId::Float64: return add_to_groups<double>;
    default: break;
    }
    switch (type.width) {
    case 1: return add_to_groups<uint8_t>;
    case 2: return add_to_groups<uint16_t>;
    case 4: return add_to_groups<uint32_t>;
    case 8: return add_to_groups<uint64_t>;
    case 16: return add_to_groups<__uint128_t>;
    default: return add_to_groups<Int256>;
    }
}

class SummingFold final : public Fold {
public:
    explicit SummingFold(const TypePtr& type)
        : type_(type), sums_(without_low_cardinality(type)), add_(adder_of(*bare_type(type))) {}

    void add(Arguments columns, const GroupedRows& batch) override {
        sums_.append_defaults(batch.count - sums_.size());
        if (type_->layout == Layout::dictionary)
            add_plain(without_low_cardinality(*columns[0]), batch);
        else
            add_plain(*columns[0], batch);
    }
    std::vector<Column> finish() override { return only(with_type(std::move(sums_), type_)); }

private:
    void add_plain(const Column& column, const GroupedRows& batch) {
        if (column.type->layout != Layout::nullable)
            return add_(column, nullptr, batch, sums_);
        add_(column.children[0], column.data.data(), batch, sums_.children[0]);
        for (size_t i = 0; i < batch.rows.size(); ++i)
            if (column.data[batch.rows[i]] == 0)
                sums_.data[batch.groups[i]] = 0;
    }

    TypePtr type_;
    Column sums_;
    void (*add_)(const Column&, const char*, const GroupedRows&, Column&);
};

/// Holds one state at a time, since a state can be far larger than its stored form.
class StateFold final : public Fold {
public:
    explicit StateFold(const TypePtr& type) : states_(function_of(*type).create_states()), merged_(type) {
        states_->resize(1);
    }

    void add(Arguments columns, const GroupedRows& batch) override {
        // Merged states are seldom larger than their inputs together.
        merged_.data.reserve(columns[0]->data.size());
        for (size_t i = 0; i < batch.rows.size(); ++i) {
            if (batch.groups[i] != merged_.size())
                close_group();
            ByteReader in(columns[0]->bytes_at(batch.rows[i]));
            states_->merge_state(0, in);
        }
    }
    std::vector<Column> finish() override {
        close_group();
        return only(std::move(merged_));
    }

private:
    void close_group() {
        states_->write(merged_);
        states_->start_over();
    }

    std::unique_ptr<AggregateStates> states_;
    Column merged_;
};

/// Whether values of the two types have the same RowBinary form.
bool stored_alike(const Type& a, const Type& b) {
    return a.layout == b.layout && a.width == b.width && a.is_float() == b.is_float() &&
           std::ranges::equal(a.children, b.children,
                              [](const TypePtr& x, const TypePtr& y) { return stored_alike(*x, *y); });
}

class SimpleStateFold final : public Fold {
public:
    explicit SimpleStateFold(const TypePtr& type) : states_(function_of(*type).create_states()), results_(type) {}

    void add(Arguments columns, const GroupedRows& batch) override {
        const Column ordered = take(*columns[0], batch.rows);
        states_->resize(batch.count);
        states_->add(std::array{&ordered}, batch.groups);
    }
    std::vector<Column> finish() override {
        states_->finalize(results_);
        return only(std::move(results_));
    }

private:
    std::unique_ptr<AggregateStates> states_;
    Column results_;
};

/// The common simple functions only pick a row, unless they meet a NaN or a NULL inside a value.
std::optional<RowChoice> choice_of(const std::string& function, const Type& values) {
    if (values.id != TypeId::String && values.layout != Layout::fixed)
        return std::nullopt;
    if (function == "any" || function == "anyLast")
        return function == "any" ? RowChoice::first_value : RowChoice::last_value;
    if ((function == "min" || function == "max") && !values.is_float())
        return function == "min" ? RowChoice::least : RowChoice::greatest;
    return std::nullopt;
}

} // namespace

FoldPtr choosing_fold(RowChoice choice) {
    return std::make_unique<ChoosingFold>(choice);
}

FoldPtr summing_fold(const TypePtr& type) {
    return std::make_unique<SummingFold>(type);
}

FoldPtr aggregating_fold(const TypePtr& type) {
    if (type->id == TypeId::AggregateFunction)
        return std::make_unique<StateFold>(type);
    const TypePtr result = function_of(*type).result_type();
    if (!stored_alike(*result, *without_low_cardinality(type)))
        throw Error::refused(type->name + " cannot hold its function's result, " + result->name);
    const std::string& function = type->aggregate->function;
    if (function == "sum" || function == "sumWithOverflow")
        return summing_fold(type);
    if (const std::optional<RowChoice> choice = choice_of(function, *bare_type(type)))
        return choosing_fold(*choice);
    return std::make_unique<SimpleStateFold>(type);
}

} // namespace parts
