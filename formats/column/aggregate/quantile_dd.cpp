#include "formats/column/aggregate/family.h"

#include <cfloat>
#include <charconv>
#include <cmath>
#include <map>

// Must agree with ClickHouse's DDSketch.

namespace parts {
namespace {

/// Counts values in bins whose bounds are the powers of `gamma`. Positive and negative values have separate bins.
struct DdSketchFamily {
    enum Tag : uint8_t { positive_bins = 1, mapping = 2, negative_bins = 3, zeros = 4 };
    enum BinForm : uint8_t { listed = 4, consecutive = 12 };
    using Bins = std::map<int64_t, double>;

    struct State {
        Bins positive;
        Bins negative;
        double zero = 0;
    };

    static Buffer<double> prepare(Arguments arguments) { return load_numbers<double>(*arguments[0]); }
    void add(State& state, const Buffer<double>& values, size_t row) const {
        const double size = std::abs(values[row]);
        if (!std::isfinite(size))
            return;
        if (size <= DBL_MIN * gamma)
            ++state.zero;
        else
            ++(values[row] > 0 ? state.positive
                               : state.negative)[static_cast<int>(std::log(size) * (1 / std::log(gamma)))];
    }

    void merge(State& state, ByteReader& in) const {
        expect_tag(in, mapping);
        const auto stored_gamma = in.read<double>();
        if (stored_gamma != gamma || in.read<double>() != 0)
            throw Error::refused("a quantileDD state has another accuracy than its column's type");
        expect_tag(in, positive_bins);
        merge_bins(state.positive, in);
        expect_tag(in, negative_bins);
        merge_bins(state.negative, in);
        expect_tag(in, zeros);
        state.zero += in.read<double>();
    }

    void write(State& state, Bytes& out) const {
        put(out, mapping);
        put(out, gamma);
        put(out, 0.0);
        put(out, positive_bins);
        write_bins(state.positive, out);
        put(out, negative_bins);
        write_bins(state.negative, out);
        put(out, zeros);
        put(out, state.zero);
    }
    static uint64_t heap_bytes(const State& state) {
        return (state.positive.size() + state.negative.size()) * 4 * sizeof(Bins::value_type);
    }

    static void expect_tag(ByteReader& in, Tag tag) {
        if (in.read<uint8_t>() != tag)
            throw bad_state(in);
    }
    /// Signed numbers are varints with the sign in the lowest bit.
    static int64_t read_step(ByteReader& in) {
        const uint64_t folded = in.read_varint();
        if (folded > UINT32_MAX)
            throw bad_state(in);
        return static_cast<int64_t>(folded >> 1) ^ -static_cast<int64_t>(folded & 1);
    }

    static void merge_bins(Bins& bins, ByteReader& in) {
        const auto form = in.read<uint8_t>();
        const uint64_t count = in.read_varint();
        if ((form != listed && form != consecutive) || count > INT32_MAX)
            throw bad_state(in);
        int64_t bin = form == consecutive ? read_step(in) : 0;
        const int64_t step = form == consecutive ? read_step(in) : 0;
        for (uint64_t i = 0; i < count; ++i, bin += step) {
            bin += form == listed ? read_step(in) : 0;
            if (const auto weight = in.read<double>(); weight != 0)
                bins[bin] += weight;
        }
    }

    static void write_bins(const Bins& bins, Bytes& out) {
        put(out, listed);
        put_varint(out, bins.size());
        int64_t previous = 0;
        for (const auto& [bin, weight] : bins) {
            const int64_t step = bin - std::exchange(previous, bin);
            put_varint(out, static_cast<uint64_t>(step) << 1 ^ static_cast<uint64_t>(step >> 63));
            put(out, weight);
        }
    }

    double gamma;
};

OwnedFunction make_quantile_dd(const AggregateRequest& call) {
    double accuracy = 0.01;
    if (!call.parameters.empty())
        std::from_chars(call.parameters[0].data(), call.parameters[0].data() + call.parameters[0].size(), accuracy);
    if (!is_basic_number(*quantile_value_type(call)) || !(accuracy >= 1e-6 && accuracy < 1))
        throw call.unsupported();
    return make_function(DdSketchFamily{(1 + accuracy) / (1 - accuracy)}, quantile_traits(call, true));
}

} // namespace

AggregateEntries quantile_dd_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"quantileDD", make_quantile_dd}});
    return entries;
}

} // namespace parts
