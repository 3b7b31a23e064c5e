#include "formats/column/aggregate/family.h"

#include <charconv>

// Must agree with ClickHouse's ReservoirSampler.

namespace parts {
namespace {

/// A random sample of the values. It draws the same numbers as ClickHouse, so it keeps the same values.
struct SampleFamily {
    static constexpr uint64_t capacity = 8192;
    static constexpr uint64_t multiplier = 6364136223846793005ULL;

    struct State {
        Bytes samples;
        uint64_t total = 0;
        uint64_t generator = 123459;

        uint64_t next_random() {
            const uint64_t x = std::exchange(generator, generator * multiplier);
            return static_cast<uint32_t>((x ^ x >> 22) >> (22 + (x >> 61)));
        }
        uint64_t draw_below(uint64_t limit) {
            const uint64_t first = next_random();
            return (limit <= UINT32_MAX ? first : first << 32 | next_random()) % limit;
        }
    };

    static WeightedRows prepare(Arguments arguments) { return WeightedRows(arguments); }
    void add(State& state, const WeightedRows& rows, size_t row) const {
        if (rows.weights[row] != 0)
            insert(state, rows.values.bytes_at(row));
    }

    void merge(State& state, ByteReader& in) const {
        uint64_t total = read_total(in);
        if (state.total + total <= capacity) {
            state.total += total;
            return in.read_into(state.samples, total, width);
        }
        Bytes samples;
        in.read_into(samples, std::min(total, capacity), width);
        if (total > capacity && state.total > capacity)
            return mix_in(state, samples, total, in);
        if (total > capacity) {
            state.samples.swap(samples);
            state.total = total;
        }
        for (size_t at = 0; at < samples.size(); at += width)
            insert(state, view(samples).substr(at, width));
    }
    void skip(ByteReader& in) const { in.skip(std::min(read_total(in), capacity), width); }

    static void write(State& state, Bytes& out) {
        put(out, capacity);
        put(out, state.total);
        constexpr std::string_view fixed = "6364136223846793005 0 "; // The multiplier and the increment.
        std::array<char, 48> text{};
        char* const end = std::to_chars(&text[fixed.copy(text.data(), fixed.size())], text.end(), state.generator).ptr;
        put_string(out, {text.data(), end});
        put_bytes(out, view(state.samples));
    }
    static void clear(State& state) {
        state = {.samples = std::move(state.samples)};
        state.samples.clear();
    }
    static uint64_t heap_bytes(const State& state) { return state.samples.size(); }

    /// Reads all that precedes the samples. A merge ignores the stored generator.
    static uint64_t read_total(ByteReader& in) {
        const auto stored_capacity = in.read<uint64_t>();
        const auto total = in.read<uint64_t>();
        if (stored_capacity != capacity || total > INT64_MAX)
            throw bad_state(in);
        in.skip(in.read_varint());
        return total;
    }

    void insert(State& state, std::string_view value) const {
        if (++state.total <= capacity)
            put_bytes(state.samples, value);
        else if (const uint64_t place = state.draw_below(state.total); place < capacity)
            value.copy(&state.samples[place * width], width);
    }

    /// Both samples are full: the other one takes its share of the places.
    void mix_in(State& state, const Bytes& samples, uint64_t total, const ByteReader& in) const {
        state.total += total;
        if (state.total > INT64_MAX)
            throw bad_state(in);
        const auto take = [&](uint64_t place) {
            std::memcpy(&state.samples[place * width], &samples[place * width], width);
        };
        const double stride = static_cast<double>(state.total) / static_cast<double>(total);
        if (stride * 2 >= capacity) {
            if (const uint64_t place = state.draw_below(static_cast<uint64_t>(stride)); place < capacity)
                take(place);
            return;
        }
        double place = 0;
        while (place < capacity) {
            take(static_cast<uint64_t>(place));
            place += stride;
        }
    }

    size_t width;
};

OwnedFunction make_quantile(const AggregateRequest& call) {
    return make_function(SampleFamily{quantile_value_type(call)->width}, quantile_traits(call, false));
}

} // namespace

AggregateEntries quantile_sample_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"quantile", make_quantile}});
    return entries;
}

} // namespace parts
