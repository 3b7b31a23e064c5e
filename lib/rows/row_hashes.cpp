#include "lib/rows/row_hashes.h"

#include "formats/base/hash.h"
#include "formats/column/aggregate/aggregate_function.h"
#include "formats/column/dynamic/values_by_type.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace parts {
namespace {

using Hashes = Buffer<uint64_t>;

/// Any odd number with well-mixed bits. It keeps zeros from hashing to zero, which a sum would not count.
constexpr uint64_t hash_salt = 0x9E3779B97F4A7C15;
constexpr uint64_t null_hash = 0x2545F4914F6CDD1D;

uint64_t hash_bytes(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t hash_after(uint64_t earlier, uint64_t value) {
    return mix64(earlier * hash_salt + value);
}

template <class Hash>
Hashes hash_each(size_t rows, Hash hash) {
    Hashes hashes(rows);
    for (size_t row = 0; row < rows; ++row)
        hashes[row] = hash(row);
    return hashes;
}

template <class Word>
Hashes hash_words(const Column& column) {
    const std::span<const Word> words = column.values<Word>();
    return hash_each(words.size(), [&](size_t row) { return mix64(words[row] + hash_salt); });
}

template <class Float>
Hashes hash_floats(const Column& column, SignedZeros zeros) {
    const std::span<const Float> values = column.values<Float>();
    return hash_each(values.size(), [&](size_t row) {
        const double value = values[row] == 0 && zeros == SignedZeros::equal ? 0 : values[row];
        return std::isnan(value) ? hash_salt : mix64(std::bit_cast<uint64_t>(value) + hash_salt);
    });
}

Hashes hash_stored_bytes(const Column& column) {
    switch (column.type->layout == Layout::fixed ? column.type->width : 0) {
    case 1: return hash_words<uint8_t>(column);
    case 2: return hash_words<uint16_t>(column);
    case 4: return hash_words<uint32_t>(column);
    case 8: return hash_words<uint64_t>(column);
    default: return hash_each(column.size(), [&](size_t row) { return hash_bytes(column.bytes_at(row)); });
    }
}

Hashes hash_states(const Column& column) {
    const AggregateFunction& function = function_of(*column.type);
    if (!function.traits().ignores_order)
        return hash_stored_bytes(column);
    const std::unique_ptr<AggregateStates> states = function.create_states();
    Bytes canonical;
    return hash_each(column.size(), [&](size_t row) {
        states->resize(0);
        states->resize(1);
        ByteReader in(column.bytes_at(row));
        states->merge_state(0, in);
        canonical.clear();
        states->write_canonical(0, canonical);
        return hash_bytes(view(canonical));
    });
}

/// A value's type is part of it.
Hashes hash_typed_values(const ValuesByType& values, SignedZeros zeros) {
    std::vector<Hashes> by_type;
    for (const Column& column : values.columns()) {
        const uint64_t type = hash_bytes(column.type->name);
        for (uint64_t& hash : by_type.emplace_back(hash_values(column, zeros)))
            hash = hash_after(type, hash);
    }
    return hash_each(values.places().size(),
                     [&](size_t i) { return by_type[values.places()[i].column][values.places()[i].row]; });
}

Hashes hash_variants(const Column& column, SignedZeros zeros) {
    ValuesByType values;
    for (size_t row = 0; row < column.size(); ++row)
        values.add(unpack_variant(*column.type, column.bytes_at(row)));
    return hash_typed_values(values, zeros);
}

Hashes hash_lists(const Buffer<uint64_t>& offsets, const Hashes& items, bool ordered) {
    return hash_each(offsets.size() - 1, [&](size_t row) {
        uint64_t hash = hash_salt;
        for (size_t item = offsets[row]; item < offsets[row + 1]; ++item)
            hash = ordered ? hash_after(hash, items[item]) : hash + items[item];
        return hash_after(offsets[row + 1] - offsets[row], hash);
    });
}

Hashes hash_objects(const Column& column, SignedZeros zeros) {
    ValuesByType values;
    Hashes entries;
    Buffer<uint64_t> offsets;
    offsets.push_back(0);
    for (size_t row = 0; row < column.size(); ++row) {
        for (const JsonEntry& entry : unpack_json(*column.type, column.bytes_at(row))) {
            entries.push_back(hash_bytes(entry.path));
            values.add(entry.value);
        }
        offsets.push_back(entries.size());
    }
    extend_hashes(entries, hash_typed_values(values, zeros));
    return hash_lists(offsets, entries, false);
}

Hashes hash_nested(const Column& column, SignedZeros zeros) {
    Hashes inner = hash_values(column.children[0], zeros);
    switch (column.type->layout) {
    case Layout::nullable:
        return hash_each(column.size(), [&](size_t row) { return column.data[row] != 0 ? null_hash : inner[row]; });
    case Layout::dictionary:
        return hash_each(column.size(), [&](size_t row) { return inner[column.values<uint32_t>()[row]]; });
    // A Map that is stored in buckets comes back in another order.
    case Layout::array: return hash_lists(column.offsets, inner, column.type->id != TypeId::Map);
    default:
        for (const Column& element : std::span(column.children).subspan(1))
            extend_hashes(inner, hash_values(element, zeros));
        return inner;
    }
}

} // namespace

Buffer<uint64_t> hash_values(const Column& column, SignedZeros zeros) {
    switch (column.type->id) {
    case TypeId::Float32: return hash_floats<float>(column, zeros);
    case TypeId::Float64: return hash_floats<double>(column, zeros);
    case TypeId::AggregateFunction: return hash_states(column);
    case TypeId::Variant:
    case TypeId::Dynamic: return hash_variants(column, zeros);
    case TypeId::JSON: return hash_objects(column, zeros);
    default: return column.children.empty() ? hash_stored_bytes(column) : hash_nested(column, zeros);
    }
}

void extend_hashes(std::span<uint64_t> rows, std::span<const uint64_t> values) {
    for (size_t row = 0; row < rows.size(); ++row)
        rows[row] = hash_after(rows[row], values[row]);
}

Buffer<uint64_t> hash_rows(std::span<const ColumnPtr> columns, size_t rows, SignedZeros zeros) {
    Hashes hashes = hash_each(rows, [](size_t) { return hash_salt; });
    for (const ColumnPtr& column : columns)
        extend_hashes(hashes, hash_values(*column, zeros));
    return hashes;
}

bool has_unstable_states(const Type& type) {
    if (type.id == TypeId::AggregateFunction)
        return !function_of(type).traits().ignores_order;
    return std::ranges::any_of(type.children, [](const TypePtr& child) { return has_unstable_states(*child); });
}

} // namespace parts
