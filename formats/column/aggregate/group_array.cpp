#include "formats/column/aggregate/element_form.h"
#include "formats/column/aggregate/family.h"

// Must agree with ClickHouse's GroupArrayNumericImpl and GroupArrayGeneralImpl.

namespace parts {
namespace {

/// The first `limit` values, kept as they are stored.
struct GroupArrayFamily {
    struct State {
        Bytes elements;
        uint64_t count = 0;
    };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const {
        if (state.count < limit) {
            form.write(form.of_row(*arguments[0], row), state.elements);
            ++state.count;
        }
    }
    void merge(State& state, ByteReader& in) const {
        const uint64_t offered = in.read_varint();
        const uint64_t taken = std::min(offered, limit - state.count);
        in.record(state.elements, [&] { form.skip(in, taken); });
        form.skip(in, offered - taken);
        state.count += taken;
    }
    void skip(ByteReader& in) const { form.skip(in, in.read_varint()); }
    static void write(State& state, Bytes& out) {
        put_varint(out, state.count);
        put_bytes(out, view(state.elements));
    }
    void write_result(State& state, Bytes& out) const {
        put_varint(out, state.count);
        for (ByteReader in(view(state.elements)); !in.at_end();)
            form.write_row_binary(form.read(in), out);
    }
    static uint64_t heap_bytes(const State& state) { return state.elements.size(); }

    ElementForm form;
    uint64_t limit;
};

/// The last `limit` values, in a ring that ClickHouse never turns back to its start.
struct GroupArrayLastFamily {
    struct State {
        std::vector<std::string> ring;
        uint64_t total = 0;
        uint64_t bytes = 0;
    };

    static Arguments prepare(Arguments arguments) { return arguments; }
    void add(State& state, Arguments arguments, size_t row) const { push(state, form.of_row(*arguments[0], row)); }
    void merge(State& state, ByteReader& in) const {
        const uint64_t count = in.read_varint();
        for (uint64_t i = 0; i < count; ++i)
            push(state, form.read(in));
        const auto total = in.read<uint64_t>();
        if (count != std::min(total, limit))
            throw bad_state(in);
        state.total += total - count;
    }
    void write(State& state, Bytes& out) const {
        put_varint(out, state.ring.size());
        for (const std::string& element : state.ring)
            form.write(element, out);
        put(out, state.total);
    }
    void write_result(State& state, Bytes& out) const {
        put_varint(out, state.ring.size());
        for (const std::string& element : state.ring)
            form.write_row_binary(element, out);
    }
    static uint64_t heap_bytes(const State& state) { return state.ring.size() * sizeof(std::string) + state.bytes; }
    void push(State& state, std::string_view element) const {
        if (state.ring.size() < limit)
            state.ring.emplace_back();
        std::string& place = state.ring[state.total++ % limit];
        state.bytes += element.size() - place.size();
        place = element;
    }

    ElementForm form;
    uint64_t limit;
};

OwnedFunction make_group_array(const AggregateRequest& call) {
    call.require(1, has_flat_form);
    const TypePtr& type = call.arguments[0];
    ElementForm form{type, type->id == TypeId::String ? ElementForm::contiguous : ElementForm::flat};
    if (is_basic_number(*type) || type->id == TypeId::IPv4)
        form.kind = ElementForm::number;
    const uint64_t limit = call.number(0, 1, UINT64_MAX).value_or(UINT64_MAX);
    const AggregateFunction::Traits traits{.result = array_type(type), .only_nulls = OnlyNulls::empty};
    if (call.name == "groupArrayLast")
        return make_function(GroupArrayLastFamily{form, limit}, traits);
    return make_function(GroupArrayFamily{form, limit}, traits);
}

} // namespace

AggregateEntries group_array_functions() {
    static constexpr auto entries =
        std::to_array<AggregateEntry>({{"groupArray", make_group_array}, {"groupArrayLast", make_group_array}});
    return entries;
}

} // namespace parts
