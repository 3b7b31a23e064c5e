#include "formats/column/aggregate/element_form.h"
#include "formats/column/aggregate/family.h"
#include "formats/column/aggregate/tie_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

// Must agree with ClickHouse's SpaceSaving.

namespace parts {
namespace {

struct ValueCounter {
    std::string value;
    uint64_t count = 0;
    uint64_t error = 0; ///< By how much `count` may be too high.
};

/// The Filtered Space-Saving summary: counters for the leading values, and a table by hash of the counts it dropped.
struct TopKFamily {
    struct State {
        std::vector<ValueCounter> counters;
        std::unordered_map<std::string, size_t> places;
        std::vector<uint64_t> dropped;
    };
    struct Batch {
        const Column& values;
        Buffer<uint64_t> weights;
    };

    static Batch prepare(Arguments arguments) {
        return {*arguments[0], arguments.size() > 1 ? load_numbers<uint64_t>(*arguments[1]) : Buffer<uint64_t>()};
    }

    void add(State& state, const Batch& batch, size_t row) const {
        const std::string value(form.of_row(batch.values, row));
        const uint64_t weight = batch.weights.empty() ? 1 : batch.weights[row];
        state.dropped.resize(table_size());
        const auto [place, is_new] = state.places.try_emplace(value, state.counters.size());
        if (!is_new) {
            state.counters[place->second].count += weight;
            return;
        }
        const uint64_t missed = state.counters.size() < capacity ? 0 : state.dropped[table_place(value)];
        state.counters.push_back({value, missed + weight, missed});
        thin_out(state);
    }

    void merge(State& state, ByteReader& in) const {
        State other = read(in);
        if (other.counters.empty())
            return;
        const uint64_t ours = most_missed(state);
        const uint64_t theirs = state.counters.empty() ? 0 : most_missed(other);
        for (ValueCounter& counter : state.counters) {
            counter.count += theirs;
            counter.error += theirs;
        }
        for (ValueCounter& counter : other.counters) {
            const auto [place, is_new] = state.places.try_emplace(counter.value, state.counters.size());
            if (is_new)
                state.counters.push_back({std::move(counter.value)});
            const uint64_t correction = is_new ? ours : 0 - theirs;
            state.counters[place->second].count += counter.count + correction;
            state.counters[place->second].error += counter.error + correction;
        }
        state.dropped.resize(table_size());
        for (size_t i = 0; i < other.dropped.size(); ++i)
            add_capped(state.dropped[i], other.dropped[i]);
        thin_out(state);
    }

    void skip(ByteReader& in) const {
        for (uint64_t left = in.read_varint(); left > 0; --left) {
            form.skip(in, 1);
            in.read_varint();
            in.read_varint();
        }
        for (uint64_t left = in.read_varint(); left > 0; --left)
            in.read_varint();
    }

    void write(State& state, Bytes& out) const {
        const std::vector<uint32_t> kept = leaders(state, capacity);
        put_varint(out, kept.size());
        for (const uint32_t i : kept) {
            form.write(state.counters[i].value, out);
            put_varint(out, state.counters[i].count);
            put_varint(out, state.counters[i].error);
        }
        put_varint(out, state.dropped.size());
        for (const uint64_t count : state.dropped)
            put_varint(out, count);
    }

    void write_result(State& state, Bytes& out) const {
        const std::vector<uint32_t> listed = leaders(state, shown);
        put_varint(out, listed.size());
        for (const uint32_t i : listed) {
            form.write_row_binary(state.counters[i].value, out);
            if (shows_counts)
                put(out, std::array{state.counters[i].count, state.counters[i].error});
        }
    }

    static uint64_t heap_bytes(const State& state) {
        return state.counters.size() * 3 * sizeof(ValueCounter) + state.dropped.size() * sizeof(uint64_t);
    }

    State read(ByteReader& in) const {
        State state;
        for (uint64_t left = in.read_varint(); left > 0; --left)
            state.counters.push_back({std::string(form.read(in)), in.read_varint(), in.read_varint()});
        for (uint64_t left = in.read_varint(); left > 0; --left)
            state.dropped.push_back(in.read_varint());
        if (!state.counters.empty() && (state.counters.size() > capacity || state.dropped.size() != table_size()))
            throw Error::refused("a state of topK has another size than its parameters give in ClickHouse 26.7");
        return state;
    }

    [[nodiscard]] size_t table_size() const { return 2 * std::bit_floor(6 * capacity); }
    [[nodiscard]] size_t table_place(std::string_view value) const {
        return (form.kind == ElementForm::number ? crc32c_number(value) : table_hash_of_text(value)) % table_size();
    }
    [[nodiscard]] uint64_t most_missed(const State& state) const {
        return state.counters.size() < capacity ? 0 : std::ranges::max(state.dropped);
    }
    static void add_capped(uint64_t& sum, uint64_t count) { sum = std::min<uint64_t>(sum + count, UINT32_MAX); }

    /// By the count that is certain, and then by the count that is possible.
    static Precedes ranking(const State& state) {
        return [&counters = state.counters](uint32_t a, uint32_t b) {
            return std::pair(counters[a].count - counters[a].error, counters[a].count) >
                   std::pair(counters[b].count - counters[b].error, counters[b].count);
        };
    }
    static std::vector<uint32_t> all_places(const State& state) {
        std::vector<uint32_t> places(state.counters.size());
        std::iota(places.begin(), places.end(), 0);
        return places;
    }
    static std::vector<uint32_t> leaders(const State& state, size_t limit) {
        std::vector<uint32_t> order = all_places(state);
        sort_first_like_server(order, std::min(limit, order.size()), ranking(state));
        order.resize(std::min(limit, order.size()));
        return order;
    }

    void thin_out(State& state) const {
        if (state.counters.size() < std::max<size_t>(2 * capacity, 64))
            return;
        std::vector<uint32_t> order = all_places(state);
        select_like_server(order, capacity, ranking(state));
        std::vector<ValueCounter> all = std::exchange(state.counters, {});
        state.places.clear();
        for (const uint32_t i : order) {
            if (state.counters.size() == capacity) {
                add_capped(state.dropped[table_place(all[i].value)], all[i].count - all[i].error);
            } else {
                state.places.emplace(all[i].value, state.counters.size());
                state.counters.push_back(std::move(all[i]));
            }
        }
    }

    ElementForm form;
    size_t shown;
    size_t capacity;
    bool shows_counts;
};

OwnedFunction make_top_k(const AggregateRequest& call) {
    constexpr uint64_t most = 0xFFFFFF;
    const bool weighted = call.name == "topKWeighted" || call.name == "approx_top_sum";
    const bool approximate = call.name.starts_with("approx");
    call.require(weighted ? 2 : 1, has_flat_form);
    const uint64_t shown = call.number(0, 1, most).value_or(10);
    const std::optional<uint64_t> second = call.number(1, 1, most);
    const uint64_t capacity = approximate && second ? *second : shown * second.value_or(3);
    if ((weighted && !call.arguments[1]->is_integer()) || capacity > most)
        throw call.unsupported();

    const TypePtr& type = call.arguments[0];
    ElementForm form{type, is_contiguous(*type) ? ElementForm::contiguous : ElementForm::flat};
    if (is_basic_number(*type) || type->id == TypeId::IPv4)
        form.kind = ElementForm::number;
    const bool shows_counts = approximate || call.parameters.size() > 2;
    const TypePtr count = simple_type(TypeId::UInt64);
    const TypePtr item = shows_counts ? tuple_type({type, count, count}, {"item", "count", "error"}) : type;
    return make_function(TopKFamily{form, shown, capacity, shows_counts},
                         {.result = array_type(item), .only_nulls = OnlyNulls::empty});
}

} // namespace

AggregateEntries frequent_value_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"topK", make_top_k},
        {"topKWeighted", make_top_k},
        {"approx_top_k", make_top_k},
        {"approx_top_sum", make_top_k},
    });
    return entries;
}

} // namespace parts
