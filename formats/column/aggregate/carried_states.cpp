#include "formats/column/aggregate/family.h"

#include <algorithm>
#include <functional>

// States of which only the length is known. They can be checked, printed and merged as part of a row.

namespace parts {
namespace {

using SkipState = std::function<void(ByteReader& in)>;

struct CarriedFamily {
    using State = Bytes;

    [[nodiscard]] int prepare(Arguments /*arguments*/) const { throw cannot("built from rows"); }
    static void add(State& /*state*/, int /*prepared*/, size_t /*row*/) {}
    void merge(State& state, ByteReader& in) const {
        if (!state.empty())
            throw cannot("combined");
        in.record(state, [&] { skip(in); });
    }
    void skip(ByteReader& in) const { skip_state(in); }
    void write(State& state, Bytes& out) const {
        if (state.empty())
            throw cannot("made for a row that has none");
        put_bytes(out, view(state));
    }
    static uint64_t heap_bytes(const State& state) { return state.size(); }
    [[nodiscard]] Error cannot(const std::string& action) const {
        return Error::refused("states of " + name + " can be copied, but not " + action);
    }

    std::string name;
    SkipState skip_state;
};

OwnedFunction carried(const AggregateRequest& call, SkipState skip) {
    const OnlyNulls only_nulls = call.name == "histogram" ? OnlyNulls::empty : OnlyNulls::null;
    return make_function(CarriedFamily{call.name, std::move(skip)}, {.only_nulls = only_nulls});
}

/// The width of the first of `count` arguments, which are all plain numbers.
size_t number_width(const AggregateRequest& call, size_t count) {
    call.require(count, [](const Type& type) { return is_basic_number(type) && type.width <= 8; });
    return call.arguments[0]->width;
}

OwnedFunction fixed_state(const AggregateRequest& call, size_t bytes) {
    return carried(call, [bytes](ByteReader& in) { in.skip(bytes); });
}

/// A header, then a count as a varint or as 64 bits, then the items.
template <class Count = void>
OwnedFunction counted_state(const AggregateRequest& call, size_t header_bytes, size_t item_bytes) {
    return carried(call, [=](ByteReader& in) {
        in.skip(header_bytes);
        if constexpr (std::is_void_v<Count>)
            in.skip(in.read_varint(), item_bytes);
        else
            in.skip(in.read<Count>(), item_bytes);
    });
}

OwnedFunction make_entropy(const AggregateRequest& call) {
    call.require(std::max<size_t>(call.arguments.size(), 1));
    const bool is_number = call.arguments.size() == 1 && is_basic_number(*call.arguments[0]);
    if (!is_number && call.arguments.size() == 1 && call.arguments[0]->id != TypeId::String)
        throw call.unsupported();
    return counted_state(call, 0, (is_number ? call.arguments[0]->width : 16) + sizeof(uint64_t));
}

/// A sample is a value and a 32-bit hash, padded as a struct.
OwnedFunction make_quantile_deterministic(const AggregateRequest& call) {
    return carried(call, [bytes = 2 * std::max<size_t>(number_width(call, 2), 4)](ByteReader& in) {
        const auto samples = in.read<uint64_t>();
        in.skip(sizeof(uint64_t));
        in.skip(samples, bytes);
    });
}

OwnedFunction make_last_two_samples(const AggregateRequest& call) {
    call.require(2, [](const Type& type) { return type.layout == Layout::fixed; });
    return carried(call, [bytes = call.arguments[0]->width + call.arguments[1]->width](ByteReader& in) {
        if (in.read<uint16_t>() != 1)
            throw Error::refused("this version of the states of timeSeriesLastTwoSamples is not supported");
        in.skip(in.read<uint16_t>(), bytes);
    });
}

} // namespace

AggregateEntries carried_functions() {
    using Request = const AggregateRequest&;
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"deltaSum", [](Request call) { return fixed_state(call, 3 * number_width(call, 1) + 1); }},
        {"entropy", make_entropy},
        {"exponentialMovingAverage", [](Request call) { return fixed_state(call, 16); }},
        {"histogram", [](Request call) { return counted_state(call, 16, 16); }},
        {"intervalLengthSum", [](Request call) { return counted_state<uint64_t>(call, 1, 2 * number_width(call, 2)); }},
        {"quantileDeterministic", make_quantile_deterministic},
        {"quantileGK", [](Request call) { return counted_state<uint64_t>(call, 24, number_width(call, 1) + 16); }},
        {"simpleLinearRegression", [](Request call) { return fixed_state(call, 40); }},
        {"timeSeriesLastTwoSamples", make_last_two_samples},
    });
    return entries;
}

} // namespace parts
