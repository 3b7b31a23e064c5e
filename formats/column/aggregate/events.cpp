#include "formats/column/aggregate/family.h"

#include <algorithm>

// Functions over events in time: funnels, sequences, retention and counters.

namespace parts {
namespace {

constexpr size_t max_conditions = 32;

/// A bit for each condition that holds in the row.
uint32_t condition_bits(Arguments conditions, size_t row) {
    uint32_t bits = 0;
    for (size_t i = 0; i < conditions.size(); ++i)
        bits |= static_cast<uint32_t>(conditions[i]->data[row] != 0) << i;
    return bits;
}

bool are_conditions(std::span<const TypePtr> types) {
    return !types.empty() && types.size() <= max_conditions &&
           std::ranges::all_of(types, [](const TypePtr& type) { return type->id == TypeId::UInt8; });
}

struct RetentionFamily {
    using State = uint32_t;

    static Arguments prepare(Arguments arguments) { return arguments; }
    static void add(State& seen, Arguments arguments, size_t row) { seen |= condition_bits(arguments, row); }
    static void merge(State& seen, ByteReader& in) { seen |= in.read<State>(); }
    static void write(State& seen, Bytes& out) { put(out, seen); }
    void write_result(State& seen, Bytes& out) const {
        put_varint(out, conditions);
        for (size_t i = 0; i < conditions; ++i)
            put<uint8_t>(out, seen & seen >> i & 1);
    }

    size_t conditions;
};

OwnedFunction make_retention(const AggregateRequest& call) {
    if (!are_conditions(call.arguments))
        throw call.unsupported();
    return make_function(RetentionFamily{call.arguments.size()}, {.result = array_type(simple_type(TypeId::UInt8)),
                                                                  .ignores_order = true,
                                                                  .only_nulls = OnlyNulls::marked_empty});
}

/// Times, each with the number of one condition (windowFunnel) or with the bits of all (the sequence functions).
struct EventListFamily {
    using Event = std::pair<uint64_t, uint64_t>;
    using State = std::vector<Event>;

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& events, Arguments arguments, size_t row) const {
        const uint64_t time = fold_words(arguments[0]->bytes_at(row));
        const uint32_t bits = condition_bits(arguments.subspan(1), row);
        if (bits == 0 ? keeps_others : !is_funnel)
            events.emplace_back(time, bits);
        if (is_funnel)
            for (size_t i = 0; i < max_conditions; ++i)
                if ((bits >> i & 1) != 0)
                    events.emplace_back(time, i + 1);
    }
    void merge(State& events, ByteReader& in) const {
        in.skip(1);
        for (auto left = in.read<uint64_t>(); left > 0; --left) {
            Event& event = events.emplace_back();
            in.read_exact(reinterpret_cast<char*>(&event.first), time_width);
            in.read_exact(reinterpret_cast<char*>(&event.second), mark_width());
        }
    }
    void skip(ByteReader& in) const {
        in.skip(1);
        in.skip(in.read<uint64_t>(), time_width + mark_width());
    }
    /// The leading byte says that the events are in order.
    void write(State& events, Bytes& out) const {
        std::ranges::stable_sort(events, [this](Event a, Event b) { return is_funnel ? a < b : a.first < b.first; });
        put(out, true);
        put<uint64_t>(out, events.size());
        for (const auto& [time, mark] : events) {
            out.append(reinterpret_cast<const char*>(&time), time_width);
            out.append(reinterpret_cast<const char*>(&mark), mark_width());
        }
    }
    static uint64_t heap_bytes(const State& events) { return events.size() * sizeof(Event); }
    [[nodiscard]] size_t mark_width() const { return is_funnel ? sizeof(uint8_t) : sizeof(uint64_t); }

    size_t time_width;
    bool is_funnel;
    bool keeps_others; ///< Rows that meet no condition.
};

OwnedFunction make_event_list(const AggregateRequest& call) {
    const auto has_mode = [&](std::string_view mode) { return std::ranges::count(call.parameters, mode) != 0; };
    if (call.arguments.empty() || !are_conditions(std::span(call.arguments).subspan(1)) || has_mode("'strict_once'"))
        throw call.unsupported();
    const Type& time = *call.arguments[0];
    if (!(time.is_unsigned_integer() && time.width <= 8) && time.id != TypeId::Date && time.id != TypeId::DateTime)
        throw call.unsupported();
    const bool is_funnel = call.name == "windowFunnel";
    return make_function(EventListFamily{time.width, is_funnel, is_funnel && has_mode("'strict_order'")},
                         {.ignores_order = is_funnel});
}

/// The sum of the rises of a counter, with its first and last readings.
struct DeltaSumFamily {
    struct Reading {
        std::string value;
        std::string time;
    };
    struct State {
        std::string sum; ///< Empty until there is a reading.
        Reading first;
        Reading last;
    };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const {
        const Reading reading{std::string(arguments[0]->bytes_at(row)), std::string(arguments[1]->bytes_at(row))};
        if (state.sum.empty())
            state = {std::string(value_type->width, '\0'), reading, reading};
        add_rise(state.sum, state.last, reading);
        state.last = reading;
    }
    void merge(State& state, ByteReader& in) const {
        State other;
        for_each_field(other, [&](std::string& field, size_t width) {
            field.resize(width);
            in.read_exact(field.data(), width);
        });
        if (in.read<uint8_t>() == 0)
            return;
        if (state.sum.empty()) {
            state = other;
        } else if (const bool is_later = ends_before(state, other); is_later || ends_before(other, state)) {
            add_rise(state.sum, is_later ? state.last : other.last, is_later ? other.first : state.first);
            state.sum = combine(state.sum, other.sum, 1);
            (is_later ? state.last : state.first) = is_later ? other.last : other.first;
        } else if (less(value_type, state.first.value, other.first.value)) {
            state.first.value = other.first.value;
            state.last.value = other.last.value;
        }
    }
    void write(State& state, Bytes& out) const {
        for_each_field(state, [&](const std::string& field, size_t width) {
            put_bytes(out, field);
            out.append_zeros(width - field.size());
        });
        put(out, !state.sum.empty());
    }
    void write_result(State& state, Bytes& out) const {
        put_bytes(out, state.sum);
        out.append_zeros(value_type->width - state.sum.size());
    }

    template <class Visit>
    void for_each_field(State& state, Visit visit) const {
        visit(state.sum, value_type->width);
        for (Reading* reading : {&state.first, &state.last}) {
            visit(reading->value, value_type->width);
            visit(reading->time, time_type->width);
        }
    }
    /// Nothing is less than a NaN here.
    static bool less(const TypePtr& type, std::string_view a, std::string_view b) {
        return type->is_float() ? load_double(*type, a) < load_double(*type, b) : compare_values(type, a, b) < 0;
    }
    [[nodiscard]] bool ends_before(const State& a, const State& b) const {
        return less(time_type, a.last.time, b.first.time) ||
               (a.last.time == b.first.time &&
                (less(time_type, a.last.time, b.last.time) || less(time_type, a.first.time, b.first.time)));
    }
    void add_rise(std::string& sum, const Reading& from, const Reading& to) const {
        if (less(value_type, from.value, to.value))
            sum = combine(sum, combine(to.value, from.value, -1), 1);
    }
    /// a + sign * b, in the type of the values.
    [[nodiscard]] std::string combine(std::string a, std::string_view b, int8_t sign) const {
        if (value_type->id == TypeId::Float64)
            store(a.data(), load<double>(a.data()) + sign * load<double>(b.data()));
        else if (value_type->id == TypeId::Float32)
            store(a.data(), load<float>(a.data()) + static_cast<float>(sign) * load<float>(b.data()));
        else
            a = (Int256::load(a, false) + Int256::load(b, false) * Int256::of(sign)).low_bytes(a.size());
        return a;
    }

    TypePtr value_type;
    TypePtr time_type;
};

OwnedFunction make_delta_sum_timestamp(const AggregateRequest& call) {
    call.require(2, [](const Type& type) { return is_basic_number(type) && type.id != TypeId::BFloat16; });
    return make_function(DeltaSumFamily{call.arguments[0], call.arguments[1]}, {.result = call.arguments[0]});
}

} // namespace

AggregateEntries event_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"retention", make_retention},
        {"windowFunnel", make_event_list},
        {"sequenceMatch", make_event_list},
        {"sequenceCount", make_event_list},
        {"deltaSumTimestamp", make_delta_sum_timestamp},
    });
    return entries;
}

} // namespace parts
