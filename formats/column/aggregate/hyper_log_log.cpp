#include "formats/base/hash.h"
#include "formats/base/int_hash.h"
#include "formats/column/aggregate/item_set.h"
#include "formats/column/aggregate/row_hashes.h"

#include <bit>

// Must agree with ClickHouse's HyperLogLogCounter and CombinedCardinalityEstimator.

namespace parts {
namespace {

constexpr size_t max_small_set = 16;

/// The layout of 2^precision registers. Each keeps the highest rank among the hashes that end in its number.
struct RegisterShape {
    [[nodiscard]] size_t count() const { return size_t{1} << precision; }
    [[nodiscard]] size_t rank_bits() const { return hash_bits == 32 ? 5 : 6; }
    [[nodiscard]] size_t max_rank() const { return hash_bits - precision + 1; }
    [[nodiscard]] size_t packed_bytes() const { return count() * rank_bits() / 8; }
    [[nodiscard]] size_t zero_count_bytes() const { return precision < 16 ? 2 : 4; }
    /// The counts of registers by rank, which follow from the registers.
    [[nodiscard]] size_t summary_bytes() const { return (max_rank() + 1) * sizeof(uint32_t) + zero_count_bytes(); }

    void insert(Bytes& ranks, uint64_t hash) const {
        const uint64_t rest = (hash_bits == 32 ? hash & UINT32_MAX : hash) >> precision;
        char& rank = ranks[hash & (count() - 1)];
        rank = std::max(rank, static_cast<char>(rest == 0 ? max_rank() : 1 + std::countr_zero(rest)));
    }

    void merge(Bytes& ranks, ByteReader& in) const {
        Bytes packed;
        in.read_into(packed, packed_bytes());
        in.skip(summary_bytes());
        packed.push_back(0);
        for (size_t i = 0, bit = 0; i < count(); ++i, bit += rank_bits()) {
            const size_t rank = load<uint16_t>(&packed[bit / 8]) >> bit % 8 & ((1U << rank_bits()) - 1);
            if (rank > max_rank())
                throw bad_state(in);
            ranks[i] = std::max(ranks[i], static_cast<char>(rank));
        }
    }

    void write(const Bytes& ranks, Bytes& out) const {
        std::array<uint32_t, 64> registers_by_rank{};
        uint32_t pending = 0;
        size_t pending_bits = 0;
        for (const char rank : ranks) {
            ++registers_by_rank[static_cast<uint8_t>(rank)];
            pending |= static_cast<uint32_t>(rank) << pending_bits;
            pending_bits += rank_bits();
            if (pending_bits >= 8) {
                out.push_back(static_cast<char>(pending));
                pending >>= 8;
                pending_bits -= 8;
            }
        }
        const auto* const summary = reinterpret_cast<const char*>(registers_by_rank.data());
        out.append(summary, (max_rank() + 1) * sizeof(uint32_t));
        out.append(summary, zero_count_bytes());
    }

    size_t precision;
    size_t hash_bits;
};

/// Keeps exact keys until they pass `max_keys`, and registers from then on.
struct HyperLogLogFamily {
    struct State {
        ItemSet keys;
        Bytes ranks;
    };

    [[nodiscard]] Bytes prepare(Arguments arguments) const {
        Buffer<uint64_t> words = row_words(input, arguments);
        const TypeId id = arguments[0]->type->id;
        for (size_t row = 0; row < words.size() && input == UniqInput::number; ++row) {
            // uniqHLL12 converts a float's bits, as an integer, back to the float's type.
            if (combined)
                words[row] = mix64(words[row]);
            else if (id == TypeId::Float32)
                words[row] = std::bit_cast<uint32_t>(static_cast<float>(words[row]));
            else if (id == TypeId::Float64)
                words[row] = std::bit_cast<uint64_t>(static_cast<double>(words[row]));
        }
        return narrow_words(words, width);
    }

    void add(State& state, const Bytes& keys, size_t row) const {
        if (!state.ranks.empty())
            shape.insert(state.ranks, hash_of({&keys[row * width], width}));
        else if (state.keys.add(&keys[row * width], width))
            settle(state, max_keys);
    }

    void merge(State& state, ByteReader& in) const {
        if (holds_registers(in)) {
            move_to_registers(state);
            shape.merge(state.ranks, in);
        } else if (state.keys.add_stored(in, width) || !state.ranks.empty()) {
            settle(state, max_keys);
        }
    }

    void skip(ByteReader& in) const {
        if (holds_registers(in))
            in.skip(shape.packed_bytes() + shape.summary_bytes());
        else
            in.skip(in.read_varint(), width);
    }

    void write(State& state, Bytes& out) const {
        settle(state, max_keys);
        const std::string_view keys = state.keys.settle(width);
        if (!state.ranks.empty()) {
            put(out, registers_kind());
            shape.write(state.ranks, out);
        } else {
            put<uint8_t>(out, combined ? 1 + static_cast<int>(keys.size() > max_small_set * width) : 0);
            write_counted(keys, width, out);
        }
    }

    void write_canonical(State& state, Bytes& out) const {
        // ClickHouse may leave a full set when it meets one of its keys again.
        settle(state, max_keys - 1);
        state.keys.sorted(width);
        write(state, out);
    }
    static uint64_t heap_bytes(const State& state) { return state.keys.heap_bytes() + state.ranks.size(); }

    [[nodiscard]] uint8_t registers_kind() const { return combined ? 3 : 1; }
    bool holds_registers(ByteReader& in) const {
        const auto kind = in.read<uint8_t>();
        if (kind > registers_kind() || (combined && kind == 0))
            throw bad_state(in);
        return kind == registers_kind();
    }
    [[nodiscard]] uint64_t hash_of(std::string_view key) const {
        return combined || input == UniqInput::composite ? fold_words(key) : hash_to_32_bits(fold_words(key));
    }
    void settle(State& state, size_t limit) const {
        if (!state.ranks.empty() || state.keys.settle(width).size() > limit * width)
            move_to_registers(state);
    }
    void move_to_registers(State& state) const {
        state.ranks.append_zeros(shape.count() - state.ranks.size());
        const std::string_view keys = state.keys.settle(width);
        for (size_t at = 0; at < keys.size(); at += width)
            shape.insert(state.ranks, hash_of(keys.substr(at, width)));
        state.keys = {};
    }

    UniqInput input;
    bool combined;
    size_t width;
    size_t max_keys;
    RegisterShape shape;
};

OwnedFunction make_uniq_hll12(const AggregateRequest& call) {
    const UniqInput input = uniq_input(call);
    const Type& type = *call.arguments[0];
    if (type.id == TypeId::BFloat16)
        throw call.unsupported();
    const bool keeps_type = input == UniqInput::number || (input == UniqInput::wide_number && type.is_integer());
    return make_function(
        HyperLogLogFamily{input, false, keeps_type ? type.width : sizeof(uint64_t), max_small_set, {12, 32}},
        {.ignores_order = true, .only_nulls = OnlyNulls::marked_empty});
}

OwnedFunction make_uniq_combined(const AggregateRequest& call) {
    const UniqInput input = uniq_input(call);
    const size_t precision = call.number(0, 12, 20).value_or(17);
    const size_t width = call.name.ends_with("64") || input == UniqInput::text ? 8 : 4;
    const size_t max_keys = (size_t{1} << (precision - 2)) / width;
    return make_function(HyperLogLogFamily{input, true, width, max_keys, {precision, width * 8}},
                         {.ignores_order = true});
}

} // namespace

AggregateEntries hyper_log_log_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>(
        {{"uniqHLL12", make_uniq_hll12}, {"uniqCombined", make_uniq_combined}, {"uniqCombined64", make_uniq_combined}});
    return entries;
}

} // namespace parts
