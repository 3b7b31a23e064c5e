#include "formats/column/aggregate/family.h"
#include "formats/column/encodings/row_binary.h"

#include <algorithm>
#include <map>

// sumMap, minMap and maxMap over an array of keys and any number of arrays of values.
//
// Must agree with ClickHouse's AggregateFunctionMapBase.

namespace parts {
namespace {

/// A value in RowBinary form as another type of its kind. Integers wrap.
std::string convert_mapped(std::string_view value, const Type& from, const Type& to) {
    if (from.width == to.width)
        return std::string(value);
    Bytes out;
    if (to.id == TypeId::Float64)
        put(out, load_double(from, value));
    else if (to.id == TypeId::Float32)
        put(out, static_cast<float>(load_double(from, value)));
    else
        put(out, Int256::load(value, from.stored_signed()));
    return {out.data(), to.width};
}

struct MappedValue {
    TypePtr given;
    TypePtr working;
    TypePtr stored;
    TypePtr result;
};

struct MappedArraysFamily {
    using Entries = std::map<std::string, std::vector<std::string>, ValueOrder>;
    struct State {
        std::optional<Entries> entries;
    };
    enum class Operation : uint8_t { sum, min, max };

    static std::vector<const Column*> prepare(Arguments arguments) {
        std::vector<const Column*> arrays(arguments.begin(), arguments.end());
        if (arguments.size() == 1) {
            arrays.clear();
            for (const Column& element : arguments[0]->children)
                arrays.push_back(&element);
        }
        for (const Column* array : arrays)
            if (!std::ranges::equal(array->offsets, arrays[0]->offsets))
                throw Error::refused("the arrays of keys and values given to an aggregate function differ in length");
        return arrays;
    }

    void add(State& state, const std::vector<const Column*>& arrays, size_t row) const {
        for (size_t item = arrays[0]->offsets[row]; item < arrays[0]->offsets[row + 1]; ++item) {
            std::vector<std::string>& held = entry(state, row_binary_of(arrays[0]->children[0], item));
            for (size_t i = 0; i < values.size(); ++i)
                combine(held[i], values[i].working, *values[i].given, row_binary_of(arrays[i + 1]->children[0], item));
        }
    }

    void merge(State& state, ByteReader& in) const {
        for (uint64_t left = in.read_varint(); left > 0; --left) {
            std::vector<std::string>& held = entry(state, read_row_binary(in, *key));
            for (size_t i = 0; i < values.size(); ++i)
                combine(held[i], values[i].working, *values[i].stored, read_row_binary(in, *values[i].stored));
        }
    }

    void skip(ByteReader& in) const {
        for (uint64_t left = in.read_varint(); left > 0; --left) {
            skip_value(in, *key);
            for (const MappedValue& value : values)
                skip_value(in, *value.stored);
        }
    }

    void write(State& state, Bytes& out) const {
        put_varint(out, entries(state).size());
        for (const auto& [entry_key, held] : entries(state)) {
            put_bytes(out, entry_key);
            for (size_t i = 0; i < values.size(); ++i)
                put_bytes(out, convert_mapped(held[i], *values[i].working, *values[i].stored));
        }
    }

    void write_result(State& state, Bytes& out) const {
        std::vector<const Entries::value_type*> shown;
        for (const Entries::value_type& candidate : entries(state))
            if (operation != Operation::sum || !all_zero(candidate.second))
                shown.push_back(&candidate);
        put_varint(out, shown.size());
        for (const auto* item : shown)
            put_bytes(out, item->first);
        for (size_t i = 0; i < values.size(); ++i) {
            put_varint(out, shown.size());
            for (const auto* item : shown)
                put_bytes(out, convert_mapped(item->second[i], *values[i].working, *values[i].result));
        }
    }

    [[nodiscard]] uint64_t heap_bytes(const State& state) const {
        return state.entries ? state.entries->size() * (sizeof(std::string) * (values.size() + 4)) : 0;
    }

    Entries& entries(State& state) const {
        return state.entries ? *state.entries : state.entries.emplace(ValueOrder{&key});
    }
    std::vector<std::string>& entry(State& state, std::string_view entry_key) const {
        return entries(state).try_emplace(std::string(entry_key), values.size()).first->second;
    }
    [[nodiscard]] bool all_zero(const std::vector<std::string>& held) const {
        for (size_t i = 0; i < values.size(); ++i)
            if (load_double(*values[i].working, held[i]) != 0)
                return false;
        return true;
    }
    void combine(std::string& held, const TypePtr& working, const Type& type, std::string_view bytes) const {
        std::string value = convert_mapped(bytes, type, *working);
        if (held.empty()) {
            held = std::move(value);
        } else if (operation != Operation::sum) {
            if (compare_values(working, value, held) * (operation == Operation::min ? -1 : 1) > 0)
                held = std::move(value);
        } else if (working->is_float()) {
            store(held.data(), load<double>(held.data()) + load<double>(value.data()));
        } else {
            Int256 sum = Int256::load(held, false);
            sum += Int256::load(value, false);
            std::memcpy(held.data(), &sum, held.size());
        }
    }

    TypePtr key;
    std::vector<MappedValue> values;
    Operation operation;
};

OwnedFunction make_mapped_arrays(const AggregateRequest& call) {
    using Operation = MappedArraysFamily::Operation;
    const bool in_tuple = call.arguments.size() == 1 && call.arguments[0]->id == TypeId::Tuple;
    const std::vector<TypePtr>& arrays = in_tuple ? call.arguments[0]->children : call.arguments;
    const auto usable = [](const TypePtr& array) {
        return array->id == TypeId::Array && array->inner()->id != TypeId::BFloat16 &&
               (array->inner()->layout == Layout::fixed || array->inner()->id == TypeId::String);
    };
    if (arrays.size() < 2 || !std::ranges::all_of(arrays, usable) || call.version > 1)
        throw call.unsupported();

    MappedArraysFamily family{.key = arrays[0]->inner(), .operation = Operation::sum};
    if (!call.name.starts_with("sum"))
        family.operation = call.name == "minMap" ? Operation::min : Operation::max;
    std::vector<TypePtr> results{arrays[0]};
    bool ignores_order = !family.key->is_float();
    for (const TypePtr& array : std::span(arrays).subspan(1)) {
        const TypePtr& given = array->inner();
        if (family.operation == Operation::sum && !given->is_number())
            throw call.unsupported();
        const TypePtr working = sum_type(given);
        const bool widens = call.name == "sumMap" && given->id != TypeId::Decimal;
        family.values.push_back({given, working, call.version == 0 ? given : working, widens ? working : given});
        results.push_back(array_type(family.values.back().result));
        ignores_order &= !given->is_float();
    }
    return make_function(std::move(family), {tuple_type(results), ignores_order, OnlyNulls::empty, call.version});
}

} // namespace

AggregateEntries mapped_array_functions() {
    static constexpr auto entries = std::to_array<AggregateEntry>({{"sumMap", make_mapped_arrays},
                                                                   {"sumMapWithOverflow", make_mapped_arrays},
                                                                   {"minMap", make_mapped_arrays},
                                                                   {"maxMap", make_mapped_arrays}});
    return entries;
}

} // namespace parts
