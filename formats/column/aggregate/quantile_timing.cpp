#include "formats/column/aggregate/family.h"

#include <algorithm>

// Must agree with ClickHouse's QuantileTiming.

namespace parts {
namespace {

/// Durations from 0 to 30000: a list while they are few, then counters that are exact below 1024.
struct TimingFamily {
    static constexpr size_t max_short_list = 31;
    static constexpr size_t max_list = 5672;
    static constexpr uint16_t exact_below = 1024;
    static constexpr uint16_t ceiling = 30000;
    static constexpr size_t counter_count = exact_below + (ceiling - exact_below) / 16;
    enum Kind : uint8_t { short_list = 1, long_list = 2, counted = 3 };

    struct State {
        Buffer<uint16_t> list;
        std::vector<uint64_t> counters;
        uint64_t total = 0; ///< Of the counted values. Those at the ceiling have no counter.

        void count(uint16_t value, uint64_t weight) {
            total += weight;
            if (value < ceiling)
                counters[value < exact_below ? value : exact_below + (value - exact_below) / 16] += weight;
        }
        void switch_to_counters() {
            counters.resize(counter_count);
            for (const uint16_t value : list)
                count(value, 1);
            list = {};
        }
    };

    static WeightedRows prepare(Arguments arguments) { return WeightedRows(arguments); }
    void add(State& state, const WeightedRows& rows, size_t row) const {
        const double number = load_double(*rows.values.type, rows.values.bytes_at(row));
        if (!(number >= 0 && number <= 0x1p63))
            return;
        const auto value = static_cast<uint16_t>(std::min<double>(number, ceiling));
        const uint64_t weight = rows.weights[row];
        const bool fits = weighted ? weight < max_short_list && state.list.size() + weight <= max_short_list
                                   : state.list.size() < max_list;
        if (fits && state.counters.empty()) {
            std::fill_n(state.list.extend(weight), weight, value);
        } else {
            state.switch_to_counters();
            state.count(value, weight);
        }
    }

    static void merge(State& state, ByteReader& in) {
        const auto kind = in.read<uint8_t>();
        if (kind == counted)
            return merge_counters(state, in);
        if (kind != short_list && kind != long_list)
            throw bad_state(in);
        for (uint64_t left = kind == short_list ? in.read<uint16_t>() : in.read<uint64_t>(); left > 0; --left)
            state.list.push_back(in.read<uint16_t>());
        if (!state.counters.empty() || state.list.size() >= max_list)
            state.switch_to_counters();
    }

    static void write(State& state, Bytes& out) {
        if (!state.counters.empty())
            return write_counters(state, out);
        if (state.list.size() <= max_short_list) {
            put(out, short_list);
            put(out, static_cast<uint16_t>(state.list.size()));
        } else {
            put(out, long_list);
            put<uint64_t>(out, state.list.size());
        }
        for (const uint16_t value : state.list)
            put(out, value);
    }
    static void write_canonical(State& state, Bytes& out) {
        state.switch_to_counters();
        write_counters(state, out);
    }
    static uint64_t heap_bytes(const State& state) {
        return state.list.size() * sizeof(uint16_t) + state.counters.size() * sizeof(uint64_t);
    }

    /// With a small total, only the counters in use are stored, each after its number.
    static bool stores_every_counter(uint64_t total) { return total * 2 > counter_count; }

    static void merge_counters(State& state, ByteReader& in) {
        state.switch_to_counters();
        const auto total = in.read<uint64_t>();
        state.total += total;
        if (stores_every_counter(total)) {
            for (uint64_t& counter : state.counters)
                counter += in.read<uint64_t>();
            return;
        }
        for (auto number = in.read<uint16_t>(); number != ceiling; number = in.read<uint16_t>()) {
            if (number >= counter_count)
                throw bad_state(in);
            state.counters[number] += in.read<uint64_t>();
        }
    }

    static void write_counters(const State& state, Bytes& out) {
        put(out, counted);
        put(out, state.total);
        const bool dense = stores_every_counter(state.total);
        for (size_t number = 0; number < counter_count; ++number) {
            if (!dense && state.counters[number] == 0)
                continue;
            if (!dense)
                put(out, static_cast<uint16_t>(number));
            put(out, state.counters[number]);
        }
        if (!dense)
            put(out, ceiling);
    }

    bool weighted;
};

OwnedFunction make_quantile_timing(const AggregateRequest& call) {
    if (!is_basic_number(*quantile_value_type(call)))
        throw call.unsupported();
    return make_function(TimingFamily{call.arguments.size() == 2}, quantile_traits(call, true));
}

} // namespace

AggregateEntries quantile_timing_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>(
        {{"quantileTiming", make_quantile_timing}, {"quantileTimingWeighted", make_quantile_timing}});
    return entries;
}

} // namespace parts
