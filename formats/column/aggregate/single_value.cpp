#include "formats/column/aggregate/family.h"
#include "formats/column/aggregate/held_value.h"
#include "formats/column/encodings/row_binary.h"

// Must agree with ClickHouse's SingleValueDataBase.

namespace parts {
namespace {

void write_held_result(const HeldValue& value, const Type& type, Bytes& out) {
    if (value.empty())
        write_default_value(type, out);
    else
        put_bytes(out, value);
}

uint64_t held_heap_bytes(const HeldValue& value) {
    return value.capacity() > HeldValue().capacity() ? value.capacity() : 0;
}

struct SingleValueFamily {
    using State = HeldValue;

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const { offer(state, row_binary_of(*arguments[0], row)); }
    void merge(State& state, ByteReader& in) const { offer(state, read_held(in, *type)); }
    void skip(ByteReader& in) const { skip_held(in, *type); }
    void write(State& state, Bytes& out) const { write_held(state, *type, out); }
    void write_result(State& state, Bytes& out) const { write_held_result(state, *type, out); }
    static uint64_t heap_bytes(const State& state) { return held_heap_bytes(state); }
    void offer(State& state, std::string_view value) const {
        if (replaces(preference, type, value, state))
            state = value;
    }

    TypePtr type;
    Preference preference;
};

struct ArgFamily {
    struct State {
        HeldValue value;
        HeldValue key;
    };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const {
        if (const std::string_view key = row_binary_of(*arguments[1], row);
            replaces(preference, key_type, key, state.key)) {
            state.key = key;
            state.value = row_binary_of(*arguments[0], row);
        }
    }
    void merge(State& state, ByteReader& in) const {
        // Most values lose, so one is only passed over until its key has been seen.
        thread_local Bytes stored;
        stored.clear();
        in.record(stored, [&] { skip_held(in, *value_type); });
        if (const std::string_view key = read_held(in, *key_type); replaces(preference, key_type, key, state.key)) {
            state.key = key;
            ByteReader value(view(stored));
            state.value = read_held(value, *value_type);
        }
    }
    static void clear(State& state) {
        state.value.clear();
        state.key.clear();
    }
    void skip(ByteReader& in) const {
        skip_held(in, *value_type);
        skip_held(in, *key_type);
    }
    void write(State& state, Bytes& out) const {
        write_held(state.value, *value_type, out);
        write_held(state.key, *key_type, out);
    }
    void write_result(State& state, Bytes& out) const {
        write_held_result(state.value, *value_type, out);
        if (shows_key)
            write_held_result(state.key, *key_type, out);
    }
    static uint64_t heap_bytes(const State& state) { return held_heap_bytes(state.value) + held_heap_bytes(state.key); }

    TypePtr value_type;
    TypePtr key_type;
    Preference preference;
    bool shows_key;
};

/// Boyer and Moore's vote: a value, and its lead over all others.
struct HeavyValueFamily {
    struct State {
        HeldValue value;
        uint64_t lead = 0;
    };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const { vote(state, row_binary_of(*arguments[0], row), 1); }
    void merge(State& state, ByteReader& in) const {
        const std::string_view value = read_held(in, *type);
        if (const auto lead = in.read<uint64_t>(); !value.empty())
            vote(state, value, lead);
    }
    void skip(ByteReader& in) const {
        skip_held(in, *type);
        in.skip(sizeof(uint64_t));
    }
    void write(State& state, Bytes& out) const {
        write_held(state.value, *type, out);
        put(out, state.lead);
    }
    void write_result(State& state, Bytes& out) const { write_held_result(state.value, *type, out); }
    static uint64_t heap_bytes(const State& state) { return held_heap_bytes(state.value); }
    void vote(State& state, std::string_view value, uint64_t votes) const {
        if (held_equal(type, value, state.value))
            state.lead += votes;
        else if (state.value.empty() || state.lead < votes)
            state = {HeldValue(value), votes - state.lead};
        else
            state.lead -= votes;
    }

    TypePtr type;
};

/// The first or the last value, which may be NULL.
struct RespectNullsFamily {
    using State = HeldValue;
    enum Mark : uint8_t { unset = 1, set_to_null = 2, set_to_value = 3 };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const {
        if (last || state.empty())
            state = row_binary_of(*arguments[0], row);
    }
    void merge(State& state, ByteReader& in) const {
        const uint8_t mark = read_mark(in);
        if (mark == unset)
            return;
        const std::string_view value = mark == set_to_null ? "\1" : read_row_binary(in, *type);
        if (last || state.empty())
            state = value;
    }
    void skip(ByteReader& in) const {
        if (read_mark(in) == set_to_value)
            skip_value(in, *type);
    }
    uint8_t read_mark(ByteReader& in) const {
        const auto mark = in.read<uint8_t>();
        if (mark < unset || mark > set_to_value || (mark == set_to_null && !is_nullable(*type)))
            throw bad_state(in);
        return mark;
    }
    void write(State& state, Bytes& out) const {
        if (state.empty() || (is_nullable(*type) && state[0] != 0))
            return put(out, state.empty() ? unset : set_to_null);
        put(out, set_to_value);
        put_bytes(out, state);
    }
    void write_result(State& state, Bytes& out) const { write_held_result(state, *type, out); }
    static uint64_t heap_bytes(const State& state) { return held_heap_bytes(state); }

    TypePtr type;
    bool last;
};

AggregateFunction::Traits traits_for_value(const TypePtr& type, bool ignores_order) {
    const bool nullable = fits_in_nullable(*type);
    return {
        .result = type, .ignores_order = ignores_order, .only_nulls = nullable ? OnlyNulls::null : OnlyNulls::empty};
}

template <Preference preference>
OwnedFunction make_single_value(const AggregateRequest& call) {
    const bool compares = preference == Preference::least || preference == Preference::greatest;
    call.require(1, compares ? has_flat_form : nullptr);
    const TypePtr& type = call.arguments[0];
    // Of 0.0 and -0.0 the first stays.
    const bool ignores_order = compares && !type->is_float() && type->children.empty();
    return make_function(SingleValueFamily{type, preference}, traits_for_value(type, ignores_order));
}

template <Preference preference>
OwnedFunction make_arg(const AggregateRequest& call) {
    if (call.arguments.size() != 2 || !has_flat_form(*call.arguments[1]))
        throw call.unsupported();
    const bool shows_key = call.name.starts_with("argAnd");
    return make_function(ArgFamily{call.arguments[0], call.arguments[1], preference, shows_key},
                         traits_for_value(shows_key ? tuple_type(call.arguments) : call.arguments[0], false));
}

OwnedFunction make_any_heavy(const AggregateRequest& call) {
    call.require(1, has_flat_form);
    return make_function(HeavyValueFamily{call.arguments[0]}, traits_for_value(call.arguments[0], false));
}

OwnedFunction make_respect_nulls(const AggregateRequest& call) {
    call.require(1);
    return make_function(RespectNullsFamily{call.arguments[0], call.name.starts_with("anyLast")},
                         {.result = call.arguments[0]});
}

} // namespace

AggregateEntries single_value_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({
        {"any", make_single_value<Preference::first>},
        {"anyLast", make_single_value<Preference::last>},
        {"min", make_single_value<Preference::least>},
        {"max", make_single_value<Preference::greatest>},
        {"argMin", make_arg<Preference::least>},
        {"argMax", make_arg<Preference::greatest>},
        {"argAndMin", make_arg<Preference::least>},
        {"argAndMax", make_arg<Preference::greatest>},
        {"anyHeavy", make_any_heavy},
        {"any_respect_nulls", make_respect_nulls},
        {"anyLast_respect_nulls", make_respect_nulls},
    });
    return entries;
}

} // namespace parts
