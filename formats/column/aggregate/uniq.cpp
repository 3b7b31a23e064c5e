#include "formats/base/hash.h"
#include "formats/column/aggregate/item_set.h"
#include "formats/column/aggregate/row_hashes.h"

#include <cmath>

// Must agree with ClickHouse's UniquesHashSet.

namespace parts {
namespace {

/// Keeps the 32-bit hashes whose low `thinning` bits are zero, and thins further when they grow too many.
struct UniqFamily {
    static constexpr size_t width = sizeof(uint32_t);
    static constexpr size_t max_hashes = 65536;

    struct State {
        ItemSet hashes;
        uint8_t thinning = 0;
        [[nodiscard]] uint32_t mask() const { return (1U << thinning) - 1; }
    };

    [[nodiscard]] Buffer<uint64_t> prepare(Arguments arguments) const {
        Buffer<uint64_t> hashes = row_words(input, arguments);
        if (input != UniqInput::composite)
            for (uint64_t& hash : hashes)
                hash = mix64(hash);
        return hashes;
    }
    static void add(State& state, const Buffer<uint64_t>& hashes, size_t row) {
        if ((hashes[row] & state.mask()) == 0 && state.hashes.add(reinterpret_cast<const char*>(&hashes[row]), width))
            settle(state);
    }
    static void merge(State& state, ByteReader& in) {
        state.thinning = std::max(state.thinning, read_thinning(in));
        const size_t before = state.hashes.heap_bytes();
        const bool is_due = state.hashes.add_stored(in, width);
        if (state.hashes.heap_bytes() - before > max_hashes * width)
            throw bad_state(in);
        if (is_due)
            settle(state);
    }
    static void skip(ByteReader& in) {
        read_thinning(in);
        in.skip(in.read_varint(), width);
    }
    static void write(State& state, Bytes& out) {
        const std::string_view hashes = settle(state);
        put(out, state.thinning);
        write_counted(hashes, width, out);
    }
    static void write_canonical(State& state, Bytes& out) {
        state.hashes.sorted(width);
        write(state, out);
    }
    static void write_result(State& state, Bytes& out) {
        const uint64_t kept = settle(state).size() / width;
        if (state.thinning == 0)
            return put(out, kept);
        // The low bits are noise. The logarithms correct for collisions among 32-bit hashes.
        const auto scaled =
            static_cast<double>((kept << state.thinning) + (crc32c_word(UINT32_MAX, kept) & state.mask()));
        const double corrected = std::round(0x1p32 * (std::log(0x1p32) - std::log(std::max(0x1p32 - scaled, 1.0))));
        put(out, static_cast<uint64_t>(corrected));
    }
    static void clear(State& state) {
        state.hashes.clear();
        state.thinning = 0;
    }
    static uint64_t heap_bytes(const State& state) { return state.hashes.heap_bytes(); }

    static uint8_t read_thinning(ByteReader& in) {
        const auto thinning = in.read<uint8_t>();
        if (thinning >= 32)
            throw bad_state(in);
        return thinning;
    }
    static std::string_view settle(State& state) {
        for (;; ++state.thinning) {
            if (state.thinning != 0)
                state.hashes.drop_with_bits(state.mask());
            if (state.hashes.settle(width).size() <= max_hashes * width)
                return state.hashes.settle(width);
        }
    }

    UniqInput input;
};

struct UniqExactFamily {
    using State = ItemSet;

    [[nodiscard]] Bytes prepare(Arguments arguments) const {
        return hashed ? row_sip_hashes(input, arguments) : arguments[0]->data;
    }
    void add(State& keys, const Bytes& rows, size_t row) const {
        if (keys.add(&rows[row * width], width))
            keys.settle(width);
    }
    void merge(State& keys, ByteReader& in) const {
        if (keys.add_stored(in, width))
            keys.settle(width);
    }
    void skip(ByteReader& in) const { in.skip(in.read_varint(), width); }
    void write(State& keys, Bytes& out) const { write_counted(keys.settle(width), width, out); }
    void write_canonical(State& keys, Bytes& out) const { put_bytes(out, keys.sorted(width)); }
    void write_result(State& keys, Bytes& out) const { put<uint64_t>(out, keys.settle(width).size() / width); }
    static void clear(State& keys) { keys.clear(); }
    static uint64_t heap_bytes(const State& keys) { return keys.heap_bytes(); }

    UniqInput input;
    bool hashed;
    size_t width;
};

/// Keeps up to `limit` keys. Past that, only the fact that there were more.
struct UniqUpToFamily {
    struct State {
        Bytes keys;
        bool overflowed = false;
    };

    [[nodiscard]] Bytes prepare(Arguments arguments) const {
        return hashed ? narrow_words(row_words(input, arguments), width) : arguments[0]->data;
    }
    void add(State& state, const Bytes& rows, size_t row) const {
        const std::string_view key(&rows[row * width], width);
        for (size_t at = 0; at < state.keys.size(); at += width)
            if (view(state.keys).substr(at, width) == key)
                return;
        if (state.keys.size() == limit * width)
            state.overflowed = true;
        else
            put_bytes(state.keys, key);
    }
    void merge(State& state, ByteReader& in) const {
        const size_t count = in.read<uint8_t>();
        state.overflowed |= count > limit;
        Bytes keys;
        in.read_into(keys, count > limit ? 0 : count, width);
        for (size_t row = 0; row * width < keys.size(); ++row)
            add(state, keys, row);
    }
    void write(State& state, Bytes& out) const {
        put(out, static_cast<uint8_t>(count(state)));
        if (!state.overflowed)
            put_bytes(out, view(state.keys));
    }
    void write_canonical(State& state, Bytes& out) const {
        sort_items(state.keys, width);
        write(state, out);
    }
    void write_result(State& state, Bytes& out) const { put(out, count(state)); }
    static uint64_t heap_bytes(const State& state) { return state.keys.size(); }
    [[nodiscard]] uint64_t count(const State& state) const {
        return state.overflowed ? limit + 1 : state.keys.size() / width;
    }

    UniqInput input;
    bool hashed;
    size_t width;
    size_t limit;
};

AggregateFunction::Traits distinct_count_traits() {
    return {.result = simple_type(TypeId::UInt64), .ignores_order = true, .only_nulls = OnlyNulls::marked_empty};
}

OwnedFunction make_uniq(const AggregateRequest& call) {
    return make_function(UniqFamily{uniq_input(call)}, distinct_count_traits());
}

OwnedFunction make_uniq_exact(const AggregateRequest& call) {
    const UniqInput input = uniq_input(call);
    const bool hashed = input == UniqInput::text || input == UniqInput::composite;
    return make_function(UniqExactFamily{input, hashed, hashed ? sizeof(Hash128) : call.arguments[0]->width},
                         distinct_count_traits());
}

OwnedFunction make_uniq_up_to(const AggregateRequest& call) {
    UniqInput input = uniq_input(call);
    const Type& type = *call.arguments[0];
    if (input == UniqInput::wide_number && type.id != TypeId::Int128 && type.id != TypeId::UUID)
        throw call.unsupported();
    if (type.id == TypeId::IPv4)
        input = UniqInput::composite;
    const bool hashed = input == UniqInput::text || input == UniqInput::composite;
    return make_function(
        UniqUpToFamily{input, hashed, hashed ? sizeof(uint64_t) : type.width, call.number(0, 0, 100).value_or(5)},
        distinct_count_traits());
}

} // namespace

AggregateEntries uniq_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>(
        {{"uniq", make_uniq}, {"uniqExact", make_uniq_exact}, {"uniqUpTo", make_uniq_up_to}});
    return entries;
}

} // namespace parts
