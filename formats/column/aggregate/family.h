#pragma once

#include "formats/column/aggregate/aggregate_function.h"
#include "formats/column/aggregate/values.h"

namespace parts {

/// A function without combinators, as a family receives it. The arguments hold no LowCardinality.
struct AggregateRequest {
    std::string name;
    std::vector<std::string> parameters;
    std::vector<TypePtr> arguments;
    uint64_t version = 0;

    [[nodiscard]] Error unsupported() const;
    /// Refuses unless there are `count` arguments, which all pass `test`.
    void require(size_t count, bool (*test)(const Type&) = nullptr) const;
    /// The parameter at `position`, which is a whole number from `low` to `high`, if there is one.
    [[nodiscard]] std::optional<uint64_t> number(size_t position, uint64_t low, uint64_t high) const;
};

using OwnedFunction = std::unique_ptr<AggregateFunction>;

/// A row of the table of functions. Each family's file has a list of them, named in registry.cpp.
struct AggregateEntry {
    std::string_view name;
    OwnedFunction (*make)(const AggregateRequest& call);
};

using AggregateEntries = std::span<const AggregateEntry>;
AggregateEntries sum_functions();
AggregateEntries single_value_functions();
AggregateEntries moment_functions();
AggregateEntries uniq_functions();
AggregateEntries hyper_log_log_functions();
AggregateEntries group_array_functions();
AggregateEntries group_uniq_array_functions();
AggregateEntries mapped_array_functions();
AggregateEntries quantile_exact_functions();
AggregateEntries quantile_sample_functions();
AggregateEntries quantile_timing_functions();
AggregateEntries quantile_digest_functions();
AggregateEntries quantile_dd_functions();
AggregateEntries bitmap_functions();
AggregateEntries frequent_value_functions();
AggregateEntries group_concat_functions();
AggregateEntries event_functions();
AggregateEntries carried_functions();

Error cannot_finalize();
Error bad_state(const ByteReader& in);

/// The traits of `quantile...` or `quantiles...`, whose states are the same.
AggregateFunction::Traits quantile_traits(const AggregateRequest& call, bool ignores_order);
/// Refuses unless the arguments are a value that has an order and, for a name with "Weighted", a whole weight.
const TypePtr& quantile_value_type(const AggregateRequest& call);

/// A batch for a quantile function. A NaN has the weight 0.
struct WeightedRows {
    explicit WeightedRows(Arguments arguments);
    const Column& values;
    Buffer<uint64_t> weights;
};

/// The states of a family, which describes one state with these const members. Those in brackets are optional.
///
///     State                                  empty when value-initialized
///     prepare(Arguments)                     any form of a batch that suits `add`
///     add(State&, prepared, row)
///     merge(State&, ByteReader&)
///     write(State&, Bytes&)
///     [write_canonical(State&, Bytes&)]
///     [write_result(State&, Bytes&)]
///     [skip(ByteReader&)]                    needed if `merge` records, and wherever it is cheaper
///     [clear(State&)]                        makes it empty, and keeps its memory
///     [heap_bytes(const State&)]
template <class Family>
class FamilyStates final : public AggregateStates {
    using State = typename Family::State;

public:
    explicit FamilyStates(const Family& family) : family_(family) {}

    void resize(size_t groups) override {
        for (size_t group = groups; group < states_.size(); ++group)
            heap_bytes_ -= heap_bytes(states_[group]);
        states_.resize(groups);
    }
    void start_over() override {
        if constexpr (requires { &Family::clear; }) {
            resize(1);
            change(0, Family::clear);
        } else {
            AggregateStates::start_over();
        }
    }
    [[nodiscard]] size_t size() const override { return states_.size(); }
    [[nodiscard]] uint64_t memory_bytes() const override { return states_.size() * sizeof(State) + heap_bytes_; }

    void add_plain(Arguments arguments, Groups groups) override {
        const auto prepared = family_.prepare(arguments);
        for (size_t row = 0; row < groups.size(); ++row)
            change(groups[row], [&](State& state) { family_.add(state, prepared, row); });
    }
    void merge_state(uint32_t group, ByteReader& stored) override {
        change(group, [&](State& state) { family_.merge(state, stored); });
    }
    void write_state(uint32_t group, Bytes& out) override {
        change(group, [&](State& state) { family_.write(state, out); });
    }
    void write_canonical(uint32_t group, Bytes& out) override {
        if constexpr (requires { &Family::write_canonical; })
            change(group, [&](State& state) { family_.write_canonical(state, out); });
        else
            write_state(group, out);
    }
    void write_result([[maybe_unused]] uint32_t group, [[maybe_unused]] Bytes& out) override {
        if constexpr (requires { &Family::write_result; })
            change(group, [&](State& state) { family_.write_result(state, out); });
        else
            throw cannot_finalize();
    }

private:
    [[nodiscard]] uint64_t heap_bytes([[maybe_unused]] const State& state) const {
        if constexpr (requires { &Family::heap_bytes; })
            return family_.heap_bytes(state);
        return 0;
    }
    template <class Change>
    void change(uint32_t group, Change&& apply) {
        State& state = states_[group];
        const uint64_t before = heap_bytes(state);
        apply(state);
        heap_bytes_ += heap_bytes(state) - before;
    }

    const Family& family_;
    std::vector<State> states_;
    uint64_t heap_bytes_ = 0;
};

template <class Family>
class FamilyFunction final : public AggregateFunction {
public:
    FamilyFunction(Family family, Traits traits) : AggregateFunction(std::move(traits)), family_(std::move(family)) {}

    void skip_state(ByteReader& in) const override {
        if constexpr (requires { &Family::skip; }) {
            family_.skip(in);
        } else {
            typename Family::State ignored{};
            family_.merge(ignored, in);
        }
    }
    [[nodiscard]] std::unique_ptr<AggregateStates> create_states() const override {
        return std::make_unique<FamilyStates<Family>>(family_);
    }

private:
    Family family_;
};

template <class Family>
OwnedFunction make_function(Family family, AggregateFunction::Traits traits) {
    return std::make_unique<FamilyFunction<Family>>(std::move(family), std::move(traits));
}

} // namespace parts
