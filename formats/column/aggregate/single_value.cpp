#include "formats/column/aggregate/family.h"
#include "formats/column/row_binary.h"

#include <cmath>

namespace parts {
namespace {

/// One value in RowBinary form, which is never empty; or nothing yet.
using HeldValue = std::string;

/// The result is empty if the state holds no value, and valid as long as that of `read_row_binary`.
std::string_view read_held(ByteReader& in, const Type& type) {
    if (type.id != TypeId::String)
        return in.read<uint8_t>() == 0 ? std::string_view() : read_row_binary(in, type);
    const auto length = in.read<int32_t>();
    if (length < 0)
        return {};
    thread_local Bytes text;
    thread_local Bytes value;
    text.clear();
    in.read_into(text, length);
    // The length counts a closing zero byte, which a few releases of 22.x left out.
    if (length > 0 && text.back() == 0)
        text.resize(length - 1);
    value.clear();
    put_string(value, view(text));
    return view(value);
}

void skip_held(ByteReader& in, const Type& type) {
    if (type.id == TypeId::String)
        in.skip(std::max(in.read<int32_t>(), 0));
    else if (in.read<uint8_t>() != 0)
        skip_value(in, type);
}

void write_held(const HeldValue& value, const Type& type, Bytes& out) {
    if (type.id != TypeId::String) {
        put(out, !value.empty());
        put_bytes(out, value);
    } else if (value.empty()) {
        put<int32_t>(out, -1);
    } else {
        ByteReader in(value);
        put(out, static_cast<int32_t>(in.read_varint() + 1));
        put_bytes(out, in.buffered());
        out.push_back(0);
    }
}

void write_held_result(const HeldValue& value, const Type& type, Bytes& out) {
    if (value.empty())
        write_default_value(type, out);
    else
        put_bytes(out, value);
}

uint64_t held_heap_bytes(const HeldValue& value) {
    return value.capacity() > HeldValue().capacity() ? value.capacity() : 0;
}

enum class Preference : uint8_t { first, last, least, greatest };

bool replaces(Preference preference, const TypePtr& type, std::string_view offered, std::string_view held) {
    if (offered.empty() || held.empty() || preference == Preference::last)
        return !offered.empty();
    if (preference == Preference::first)
        return false;
    if (type->is_float() && std::isnan(load_double(*type, offered)))
        return false;
    if (type->is_float() && std::isnan(load_double(*type, held)))
        return true;
    // ClickHouse puts such a NULL first in some steps and last in others.
    if (contains_type(*type, TypeId::Nullable))
        throw Error::refused("the least or greatest value of " + type->name + " is not supported");
    const int order = compare_values(type, offered, held);
    return preference == Preference::least ? order < 0 : order > 0;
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
        HeldValue value(read_held(in, *value_type));
        if (const std::string_view key = read_held(in, *key_type); replaces(preference, key_type, key, state.key)) {
            state.key = key;
            state.value = std::move(value);
        }
    }
    void skip(ByteReader& in) const {
        skip_held(in, *value_type);
        skip_held(in, *key_type);
    }
    void write(State& state, Bytes& out) const {
        write_held(state.value, *value_type, out);
        write_held(state.key, *key_type, out);
    }
    void write_result(State& state, Bytes& out) const { write_held_result(state.value, *value_type, out); }
    static uint64_t heap_bytes(const State& state) { return held_heap_bytes(state.value) + held_heap_bytes(state.key); }

    TypePtr value_type;
    TypePtr key_type;
    Preference preference;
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
    return make_function(ArgFamily{call.arguments[0], call.arguments[1], preference},
                         traits_for_value(call.arguments[0], false));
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
        {"any_respect_nulls", make_respect_nulls},
        {"anyLast_respect_nulls", make_respect_nulls},
    });
    return entries;
}

} // namespace parts
