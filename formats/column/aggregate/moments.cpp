#include "formats/column/aggregate/family.h"

#include <algorithm>
#include <cmath>

// Must agree with ClickHouse's VarMoments.

namespace parts {
namespace {

/// The numbers of a batch: x, and y where the function has it.
template <class F>
std::array<Buffer<F>, 2> load_variables(Arguments arguments) {
    return {load_numbers<F>(*arguments.front()), load_numbers<F>(*arguments.back())};
}

/// Sums of powers. For one variable: n, x, x^2, x^3, x^4. For two: n, x, y, xy, x^2, y^2. A state has the first
/// `terms`.
template <class F>
struct MomentFamily {
    using State = std::array<F, 6>;

    static auto prepare(Arguments arguments) { return load_variables<F>(arguments); }
    void add(State& sums, const std::array<Buffer<F>, 2>& variables, size_t row) const {
        const F x = variables[0][row];
        const F y = variables[1][row];
        const State powers =
            paired ? State{1, x, y, x * y, x * x, y * y} : State{1, x, x * x, x * x * x, x * x * x * x};
        for (size_t i = 0; i < terms; ++i)
            sums[i] += powers[i];
    }
    void merge(State& sums, ByteReader& in) const {
        for (size_t i = 0; i < terms; ++i)
            sums[i] += in.read<F>();
    }
    void write(State& sums, Bytes& out) const { std::memcpy(out.extend(terms * sizeof(F)), &sums, terms * sizeof(F)); }
    void write_result(State& sums, Bytes& out) const {
        const F spread = paired ? sums[3] - sums[1] * sums[2] / sums[0] : sums[2] - sums[1] * sums[1] / sums[0];
        const F divisor = sums[0] - (sample ? 1 : 0);
        F variance = divisor <= 0 ? NAN : spread / divisor;
        if (!paired && variance < 0)
            variance = 0;
        put<F>(out, root ? std::sqrt(variance) : variance);
    }

    size_t terms;
    bool paired;
    bool sample;
    bool root;
};

bool is_number_type(const Type& type) {
    return type.is_number();
}

template <size_t variables, size_t terms>
OwnedFunction make_moments(const AggregateRequest& call) {
    call.require(variables, is_number_type);
    const bool narrow =
        std::ranges::all_of(call.arguments, [](const TypePtr& type) { return type->id == TypeId::Float32; });
    const bool sample = call.name.ends_with("Samp");
    const bool root = call.name.starts_with("stddev");
    AggregateFunction::Traits traits;
    if (terms == variables + 2)
        traits.result = simple_type(narrow ? TypeId::Float32 : TypeId::Float64);
    if (narrow)
        return make_function(MomentFamily<float>{terms, variables == 2, sample, root}, traits);
    return make_function(MomentFamily<double>{terms, variables == 2, sample, root}, traits);
}

/// Running means and sums of products of deviations, which lose less precision than sums of powers.
struct StableFamily {
    struct State {
        uint64_t count = 0;
        std::array<double, 2> mean{};
        double product = 0;
        std::array<double, 2> square{};
    };

    static auto prepare(Arguments arguments) { return load_variables<double>(arguments); }
    static void add(State& state, const std::array<Buffer<double>, 2>& variables, size_t row) {
        ++state.count;
        std::array<double, 2> before{};
        std::array<double, 2> after{};
        for (size_t i = 0; i < 2; ++i) {
            before[i] = variables[i][row] - state.mean[i];
            state.mean[i] += before[i] / static_cast<double>(state.count);
            after[i] = variables[i][row] - state.mean[i];
            state.square[i] += before[i] * after[i];
        }
        state.product += after[0] * before[1];
    }

    void merge(State& state, ByteReader& in) const {
        State other{.count = in.read_varint()};
        for_each_stored(other, [&](double& field) { field = in.read<double>(); });
        const uint64_t count = state.count + other.count;
        if (count == 0)
            return;
        const auto total = static_cast<double>(count);
        const double weight = static_cast<double>(state.count * other.count) / total;
        const std::array<double, 2> gap{state.mean[0] - other.mean[0], state.mean[1] - other.mean[1]};
        state.product += other.product + gap[0] * gap[1] * weight;
        for (size_t i = 0; i < 2; ++i) {
            const auto ours = static_cast<double>(state.count);
            const auto theirs = static_cast<double>(other.count);
            const bool comparable =
                std::min(ours, theirs) >= 10000 && 1 - std::min(ours, theirs) / std::max(ours, theirs) < 0.001;
            state.mean[i] = comparable ? (theirs * other.mean[i] + ours * state.mean[i]) / total
                                       : other.mean[i] + gap[i] * (ours / total);
            state.square[i] += other.square[i] + gap[i] * gap[i] * weight;
        }
        state.count = count;
    }

    void write(State& state, Bytes& out) const {
        put_varint(out, state.count);
        for_each_stored(state, [&](double& field) { put(out, field); });
    }

    template <class Visit>
    void for_each_stored(State& state, Visit&& visit) const {
        visit(state.mean[0]);
        if (paired) {
            visit(state.mean[1]);
            visit(state.product);
        }
        for (size_t i = 0; i < squares; ++i)
            visit(state.square[i]);
    }

    bool paired;
    size_t squares;
};

template <size_t variables, size_t squares>
OwnedFunction make_stable(const AggregateRequest& call) {
    call.require(variables, is_number_type);
    return make_function(StableFamily{variables == 2, squares}, {});
}

} // namespace

AggregateEntries moment_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"varPop", make_moments<1, 3>},
        {"varSamp", make_moments<1, 3>},
        {"stddevPop", make_moments<1, 3>},
        {"stddevSamp", make_moments<1, 3>},
        {"skewPop", make_moments<1, 4>},
        {"skewSamp", make_moments<1, 4>},
        {"kurtPop", make_moments<1, 5>},
        {"kurtSamp", make_moments<1, 5>},
        {"covarPop", make_moments<2, 4>},
        {"covarSamp", make_moments<2, 4>},
        {"corr", make_moments<2, 6>},
        {"corrStable", make_stable<2, 2>},
        {"varPopStable", make_stable<1, 1>},
        {"varSampStable", make_stable<1, 1>},
        {"stddevPopStable", make_stable<1, 1>},
        {"stddevSampStable", make_stable<1, 1>},
        {"covarPopStable", make_stable<2, 0>},
        {"covarSampStable", make_stable<2, 0>},
    });
    return entries;
}

} // namespace parts
