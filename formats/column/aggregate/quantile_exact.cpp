#include "formats/column/aggregate/family.h"
#include "formats/column/aggregate/item_set.h"

#include <bit>
#include <cmath>
#include <map>

// Must agree with ClickHouse's QuantileExact.

namespace parts {
namespace {

/// Every value.
struct ExactQuantileFamily {
    using State = Bytes;

    static WeightedRows prepare(Arguments arguments) { return WeightedRows(arguments); }
    static void add(State& values, const WeightedRows& rows, size_t row) {
        if (rows.weights[row] != 0)
            put_bytes(values, rows.values.bytes_at(row));
    }
    void merge(State& values, ByteReader& in) const { in.read_into(values, in.read_varint(), width); }
    void skip(ByteReader& in) const { in.skip(in.read_varint(), width); }
    void write(State& values, Bytes& out) const { write_counted(view(values), width, out); }
    void write_canonical(State& values, Bytes& out) const {
        sort_items(values, width);
        write(values, out);
    }
    static uint64_t heap_bytes(const State& values) { return values.size(); }

    size_t width;
};

/// The total weight of each distinct value, or of each value once it is cut to a BFloat16.
struct HistogramFamily {
    using State = std::map<std::string, uint64_t>;

    static WeightedRows prepare(Arguments arguments) { return WeightedRows(arguments); }
    void add(State& weights, const WeightedRows& rows, size_t row) const {
        std::string value(rows.values.bytes_at(row));
        const auto number = static_cast<float>(load_double(*rows.values.type, value));
        if (std::isnan(number))
            return;
        if (shortened) {
            value.resize(width);
            store(value.data(), static_cast<uint16_t>(std::bit_cast<uint32_t>(number) >> 16));
        }
        weights[value] += rows.weights[row];
    }
    void merge(State& weights, ByteReader& in) const {
        std::string value(width, '\0');
        for (uint64_t left = in.read_varint(); left > 0; --left) {
            in.read_exact(value.data(), width);
            weights[value] += in.read<uint64_t>();
        }
    }
    void skip(ByteReader& in) const { in.skip(in.read_varint(), width + sizeof(uint64_t)); }
    static void write(State& weights, Bytes& out) {
        put_varint(out, weights.size());
        for (const auto& [value, weight] : weights) {
            put_bytes(out, value);
            put(out, weight);
        }
    }
    static uint64_t heap_bytes(const State& weights) { return weights.size() * 2 * sizeof(State::value_type); }

    size_t width;
    bool shortened;
};

OwnedFunction make_quantile_exact(const AggregateRequest& call) {
    return make_function(ExactQuantileFamily{quantile_value_type(call)->width}, quantile_traits(call, true));
}

OwnedFunction make_quantile_weighted(const AggregateRequest& call) {
    return make_function(HistogramFamily{quantile_value_type(call)->width, false}, quantile_traits(call, true));
}

OwnedFunction make_quantile_bfloat16(const AggregateRequest& call) {
    if (!is_basic_number(*quantile_value_type(call)))
        throw call.unsupported();
    return make_function(HistogramFamily{sizeof(uint16_t), true}, quantile_traits(call, true));
}

} // namespace

AggregateEntries quantile_exact_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"quantileExact", make_quantile_exact},
        {"quantileExactLow", make_quantile_exact},
        {"quantileExactHigh", make_quantile_exact},
        {"quantileExactInclusive", make_quantile_exact},
        {"quantileExactExclusive", make_quantile_exact},
        {"quantileExactWeighted", make_quantile_weighted},
        {"quantileExactWeightedInterpolated", make_quantile_weighted},
        {"quantileInterpolatedWeighted", make_quantile_weighted},
        {"quantileBFloat16", make_quantile_bfloat16},
        {"quantileBFloat16Weighted", make_quantile_bfloat16},
    });
    return entries;
}

} // namespace parts
