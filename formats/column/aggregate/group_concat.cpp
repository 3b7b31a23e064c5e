#include "formats/base/quoting.h"
#include "formats/column/aggregate/family.h"

namespace parts {
namespace {

/// The values' text with a delimiter between. Only with a limit does a state also hold where each value lies.
struct GroupConcatFamily {
    struct State {
        std::string text;
        std::vector<uint64_t> bounds; ///< The start and the end of each value.
    };

    static const Column* prepare(Arguments arguments) {
        const Type& type = *arguments[0]->type;
        if (type.id != TypeId::String && (!type.is_integer() || type.is_bool))
            throw Error::refused("states of groupConcat cannot be built from values of " + type.name);
        return arguments[0];
    }
    void add(State& state, const Column* values, size_t row) const {
        const std::string_view bytes = values->bytes_at(row);
        if (values->type->id == TypeId::String)
            append(state, bytes);
        else
            append(state, Int512::load(bytes, values->type->stored_signed()).to_string());
    }
    void merge(State& state, ByteReader& in) const {
        const std::string text = in.read_string();
        if (!limit && !text.empty())
            append(state, text);
        for (uint64_t left = limit ? in.read_varint() : 0; left > 0; --left) {
            const uint64_t start = in.read_varint();
            const uint64_t end = in.read_varint();
            if (start > end || end > text.size())
                throw bad_state(in);
            if (!text.empty())
                append(state, std::string_view(text).substr(start, end - start));
        }
    }
    void write(State& state, Bytes& out) const {
        put_string(out, state.text);
        if (limit)
            put_varint(out, state.bounds.size() / 2);
        for (const uint64_t bound : state.bounds)
            put_varint(out, bound);
    }
    static void write_result(State& state, Bytes& out) { put_string(out, state.text); }
    static uint64_t heap_bytes(const State& state) { return state.text.size() + state.bounds.size() * 8; }

    void append(State& state, std::string_view value) const {
        if (limit && state.bounds.size() / 2 >= *limit)
            return;
        if (!state.text.empty())
            state.text += delimiter;
        if (limit)
            state.bounds.insert(state.bounds.end(), {state.text.size(), state.text.size() + value.size()});
        state.text += value;
    }

    std::string delimiter;
    std::optional<uint64_t> limit;
};

OwnedFunction make_group_concat(const AggregateRequest& call) {
    call.require(1);
    GroupConcatFamily family{.limit = call.number(1, 1, UINT64_MAX)};
    if (size_t position = 0; !call.parameters.empty()) {
        if (!call.parameters[0].starts_with('\''))
            throw call.unsupported();
        family.delimiter = unquote(call.parameters[0], position);
    }
    return make_function(std::move(family), {.result = simple_type(TypeId::String)});
}

} // namespace

AggregateEntries group_concat_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"groupConcat", make_group_concat}});
    return entries;
}

} // namespace parts
