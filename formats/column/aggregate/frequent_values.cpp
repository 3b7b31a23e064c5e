#include "formats/column/aggregate/element_form.h"
#include "formats/column/aggregate/family.h"

namespace parts {
namespace {

/// The counters of topK. Which values survive a merge, and their order in a tie, depends on the server's release.
/// So a state is carried as it is, and only a merge that has two of them to combine is refused.
struct TopKFamily {
    using State = Bytes;

    static int prepare(Arguments /*arguments*/) { return 0; }
    void add(State& /*state*/, int /*prepared*/, size_t /*row*/) const {
        throw Error::refused("states of " + name + " cannot be built from rows");
    }
    void merge(State& state, ByteReader& in) const {
        Bytes offered;
        in.record(offered, [&] { skip(in); });
        if (offered[0] == 0)
            return;
        if (!state.empty())
            throw Error::refused("two states of " + name + " cannot be combined");
        state = std::move(offered);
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
    static void write(State& state, Bytes& out) {
        if (state.empty())
            out.append_zeros(2);
        put_bytes(out, view(state));
    }
    static uint64_t heap_bytes(const State& state) { return state.size(); }

    std::string name;
    ElementForm form;
};

OwnedFunction make_top_k(const AggregateRequest& call) {
    call.require(call.name == "topK" ? 1 : 2);
    const TypePtr& type = call.arguments[0];
    const bool is_number = is_basic_number(*type) || type->id == TypeId::IPv4;
    return make_function(TopKFamily{call.name, {type, is_number ? ElementForm::number : ElementForm::flat}},
                         {.only_nulls = OnlyNulls::empty});
}

} // namespace

AggregateEntries frequent_value_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"topK", make_top_k}, {"topKWeighted", make_top_k}});
    return entries;
}

} // namespace parts
