#include "formats/column/aggregate/family.h"

// Must agree with ClickHouse's AggregateFunctionSum and AggregateFunctionAvg.

namespace parts {
namespace {

struct CountFamily {
    using State = uint64_t;
    static int prepare(Arguments /*arguments*/) { return 0; }
    static void add(State& count, int /*prepared*/, size_t /*row*/) { ++count; }
    static void merge(State& count, ByteReader& in) { count += in.read_varint(); }
    static void write(State& count, Bytes& out) { put_varint(out, count); }
    static void write_result(State& count, Bytes& out) { put(out, count); }
};

/// A stored number is the low `width` bytes of a working one.
template <class Number>
Number read_narrow(ByteReader& in, size_t width) {
    Number number{};
    in.read_exact(reinterpret_cast<char*>(&number), width);
    return number;
}

template <class Number>
void write_narrow(const Number& number, size_t width, Bytes& out) {
    std::memcpy(out.extend(width), &number, width);
}

enum class SumForm : uint8_t { sum, sum_and_count, average };

template <class Number>
struct SumFamily {
    struct State {
        Number sum{};
        uint64_t count = 0;
    };

    static Buffer<Number> prepare(Arguments arguments) { return load_numbers<Number>(*arguments[0]); }
    static void add(State& state, const Buffer<Number>& numbers, size_t row) {
        state.sum += numbers[row];
        ++state.count;
    }
    void merge(State& state, ByteReader& in) const {
        state.sum += read_narrow<Number>(in, stored->width);
        if (form != SumForm::sum)
            state.count += in.read_varint();
    }
    void write(State& state, Bytes& out) const {
        write_narrow(state.sum, stored->width, out);
        if (form != SumForm::sum)
            put_varint(out, state.count);
    }
    void write_result(State& state, Bytes& out) const {
        if (form == SumForm::average) {
            const double sum = load_double(*stored, {reinterpret_cast<const char*>(&state.sum), stored->width});
            put(out, sum / static_cast<double>(state.count));
            return;
        }
        write_narrow(state.sum, stored->width, out);
        if (form == SumForm::sum_and_count)
            put(out, state.count);
    }

    TypePtr stored;
    SumForm form;
};

OwnedFunction make_sum_in(const TypePtr& stored, SumForm form, AggregateFunction::Traits traits) {
    traits.ignores_order = !stored->is_float();
    if (stored->id == TypeId::Float64)
        return make_function(SumFamily<double>{stored, form}, traits);
    if (stored->id == TypeId::Float32)
        return make_function(SumFamily<float>{stored, form}, traits);
    if (stored->width > 8)
        return make_function(SumFamily<Int256>{stored, form}, traits);
    return make_function(SumFamily<uint64_t>{stored, form}, traits);
}

TypePtr summed_type(const AggregateRequest& call) {
    call.require(1, [](const Type& type) { return type.is_number() || type.is_enum(); });
    return call.arguments[0]->is_enum() ? simple_type(TypeId::Int64) : sum_type(call.arguments[0]);
}

OwnedFunction make_sum(const AggregateRequest& call) {
    const TypePtr stored = summed_type(call);
    return make_sum_in(stored, SumForm::sum, {.result = stored});
}

OwnedFunction make_sum_with_overflow(const AggregateRequest& call) {
    call.require(1, [](const Type& type) { return type.is_number() && type.id != TypeId::BFloat16; });
    return make_sum_in(call.arguments[0], SumForm::sum, {.result = call.arguments[0]});
}

OwnedFunction make_sum_count(const AggregateRequest& call) {
    const TypePtr stored = summed_type(call);
    return make_sum_in(stored, SumForm::sum_and_count,
                       {.result = tuple_type({stored, simple_type(TypeId::UInt64)}), .only_nulls = OnlyNulls::empty});
}

OwnedFunction make_avg(const AggregateRequest& call) {
    call.require(1);
    const Type& type = *call.arguments[0];
    if (type.id == TypeId::DateTime64 || type.id == TypeId::Time64)
        return make_sum_in(decimal_type(38, type.scale), SumForm::average, {});
    if (type.id >= TypeId::Date && type.id <= TypeId::Time)
        return make_sum_in(simple_type(TypeId::Int64), SumForm::average, {});
    return make_sum_in(summed_type(call), SumForm::average, {.result = simple_type(TypeId::Float64)});
}

/// A sum with the rounding error that it has lost so far.
struct KahanFamily {
    struct State {
        double sum = 0;
        double error = 0;
    };

    static Buffer<double> prepare(Arguments arguments) { return load_numbers<double>(*arguments[0]); }
    static void add(State& state, const Buffer<double>& numbers, size_t row) {
        const double corrected = numbers[row] - state.error;
        const double sum = state.sum + corrected;
        state = {sum, (sum - state.sum) - corrected};
    }
    static void merge(State& state, ByteReader& in) {
        const auto other = in.read<State>();
        const double rough = state.sum + other.sum;
        const double gained = rough - state.sum;
        const double errors = ((other.sum - gained) + (state.sum - (rough - gained))) + state.error + other.error;
        const double sum = rough + errors;
        state = {sum, errors - (sum - rough)};
    }
    static void write(State& state, Bytes& out) { put(out, state); }
    static void write_result(State& state, Bytes& out) { put(out, state.sum); }
};

OwnedFunction make_sum_kahan(const AggregateRequest& call) {
    if (summed_type(call)->id == TypeId::Decimal)
        return make_sum(call);
    return make_function(KahanFamily{}, {.result = simple_type(TypeId::Float64)});
}

/// The sum of values times weights, and the sum of weights.
template <class Number>
struct WeightedFamily {
    struct State {
        Number products = 0;
        Number weights = 0;
    };

    static std::array<Buffer<Number>, 2> prepare(Arguments arguments) {
        return {load_numbers<Number>(*arguments[0]), load_numbers<Number>(*arguments[1])};
    }
    static void add(State& state, const std::array<Buffer<Number>, 2>& numbers, size_t row) {
        state.products += numbers[0][row] * numbers[1][row];
        state.weights += numbers[1][row];
    }
    void merge(State& state, ByteReader& in) const {
        state.products += in.read<Number>();
        state.weights += unsigned_weights ? static_cast<Number>(in.read_varint()) : in.read<Number>();
    }
    void write(State& state, Bytes& out) const {
        put(out, state.products);
        if (unsigned_weights)
            put_varint(out, static_cast<uint64_t>(state.weights));
        else
            put(out, state.weights);
    }

    bool unsigned_weights;
};

OwnedFunction make_avg_weighted(const AggregateRequest& call) {
    call.require(2, [](const Type& type) { return (type.is_integer() || type.is_float()) && type.width <= 8; });
    const Type& weight = *call.arguments[1];
    if (weight.is_float())
        return make_function(WeightedFamily<double>{false}, {});
    // With whole weights the products are whole too, and servers differ in how they round a float into them.
    if (call.arguments[0]->is_float())
        throw call.unsupported();
    return make_function(WeightedFamily<uint64_t>{weight.is_unsigned_integer()}, {.ignores_order = true});
}

/// groupBitAnd keeps the complement of its value, so that every state starts from zero.
struct BitFamily {
    using State = Int256;

    static Buffer<Int256> prepare(Arguments arguments) { return load_numbers<Int256>(*arguments[0]); }
    void add(State& state, const Buffer<Int256>& numbers, size_t row) const { apply(state, numbers[row]); }
    void merge(State& state, ByteReader& in) const { apply(state, read_narrow<Int256>(in, width)); }
    void write(State& state, Bytes& out) const {
        Int256 value = state;
        for (uint64_t& word : value.words)
            word ^= flip;
        write_narrow(value, width, out);
    }
    void write_result(State& state, Bytes& out) const { write(state, out); }
    void apply(State& state, const Int256& value) const {
        for (size_t i = 0; i < value.words.size(); ++i)
            state.words[i] = exclusive ? state.words[i] ^ value.words[i] : state.words[i] | (value.words[i] ^ flip);
    }

    size_t width;
    bool exclusive;
    uint64_t flip;
};

OwnedFunction make_group_bit(const AggregateRequest& call) {
    call.require(1, [](const Type& type) { return type.is_integer(); });
    const TypePtr& type = call.arguments[0];
    return make_function(
        BitFamily{type->width, call.name == "groupBitXor", call.name == "groupBitAnd" ? UINT64_MAX : 0},
        {.result = simple_type(type->id), .ignores_order = true});
}

OwnedFunction make_count(const AggregateRequest& call) {
    if (call.arguments.size() > 1)
        throw call.unsupported();
    return make_function(
        CountFamily{},
        {.result = simple_type(TypeId::UInt64), .ignores_order = true, .only_nulls = OnlyNulls::counted_empty});
}

} // namespace

AggregateEntries sum_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"count", make_count},
        {"sum", make_sum},
        {"sumWithOverflow", make_sum_with_overflow},
        {"sumKahan", make_sum_kahan},
        {"sumCount", make_sum_count},
        {"avg", make_avg},
        {"avgWeighted", make_avg_weighted},
        {"groupBitAnd", make_group_bit},
        {"groupBitOr", make_group_bit},
        {"groupBitXor", make_group_bit},
    });
    return entries;
}

} // namespace parts
