#include "formats/column/aggregate/values.h"
#include "lib/rows/combine/fold.h"
#include "lib/rows/sort/key_order.h"

#include <algorithm>
#include <bit>
#include <numeric>

// ClickHouse has two ways to sum a map. With one key it adds up the whole group in 64 bits or more, drops the entries
// that are zero, and only then narrows. With several it takes in one row at a time: an entry goes at the moment that
// adding to it gives zero, the sums are narrowed after each row, and the lone row of a group stays as it is.

namespace parts {
namespace {

/// A value of one member in one entry. `Whole` is as wide as the widest member needs.
template <class Whole>
struct MapValue {
    Whole whole;
    double real = 0;
    bool is_null = false;
};

/// The arithmetic of one member, whose items hold no LowCardinality.
template <class Whole>
class MapMember {
    using Value = MapValue<Whole>;

public:
    explicit MapMember(const TypePtr& items)
        : type_(bare_type(items)), is_nullable_(is_nullable(*items)),
          sum_width_(type_->is_integer() ? std::max(type_->width, sizeof(uint64_t)) : type_->width) {}

    [[nodiscard]] Value read(const Column& items, size_t item) const {
        if (is_nullable_ && items.data[item] != 0)
            return {.is_null = true};
        return from_bytes((is_nullable_ ? items.children[0] : items).bytes_at(item));
    }
    void write(const Value& value, Column& items) const {
        if (is_nullable_)
            put(items.data, value.is_null);
        // The excess goes into the padding.
        store((is_nullable_ ? items.children[0] : items).data.extend(type_->width), stored_bits(value));
    }
    void narrow(Value& value) const {
        if (!value.is_null)
            value = from_bytes(stored_bits(value).low_bytes(type_->width));
    }
    [[nodiscard]] bool is_zero(const Value& value) const {
        return value.real == 0 && load_whole(value.whole.low_bytes(sum_width_), false).is_zero();
    }
    [[nodiscard]] bool is_default(const Value& value) const { return is_nullable_ ? value.is_null : is_zero(value); }

private:
    /// A whole word can be read at `bytes`.
    static Whole load_whole(std::string_view bytes, bool is_signed) {
        if constexpr (sizeof(Whole) > sizeof(uint64_t))
            return Whole::load(bytes, is_signed);
        const size_t unused_bits = 64 - 8 * bytes.size();
        const uint64_t top = load<uint64_t>(bytes.data()) << unused_bits;
        return {{is_signed ? static_cast<uint64_t>(static_cast<int64_t>(top) >> unused_bits) : top >> unused_bits}};
    }
    [[nodiscard]] Value from_bytes(std::string_view bytes) const {
        if (type_->is_float())
            return {.real = load_double(*type_, bytes)};
        return {.whole = load_whole(bytes, type_->stored_signed())};
    }
    [[nodiscard]] Whole stored_bits(const Value& value) const {
        const auto single = std::bit_cast<uint32_t>(static_cast<float>(value.real));
        switch (type_->id) {
        case TypeId::Float64: return Whole::of(std::bit_cast<int64_t>(value.real));
        case TypeId::Float32: return Whole::of(single);
        case TypeId::BFloat16: return Whole::of(single >> 16);
        default: return value.whole;
        }
    }

    TypePtr type_;
    bool is_nullable_;
    size_t sum_width_;
};

template <class Whole>
struct MapEntries {
    std::vector<Column> keys;
    Column groups{simple_type(TypeId::UInt32)};
    Buffer<MapValue<Whole>> values; ///< For each entry, one for each member that is no key.
};

template <class Whole>
class MapSummingFold final : public Fold {
    using Value = MapValue<Whole>;
    using Member = MapMember<Whole>;
    using Entries = MapEntries<Whole>;

public:
    explicit MapSummingFold(SummedMapShape shape) : shape_(std::move(shape)) {}

    void add(Arguments columns, const GroupedRows& batch) override {
        std::vector<Column> arrays;
        for (const Column* column : columns) {
            arrays.push_back(without_low_cardinality(take(*column, batch.rows)));
            if (!std::ranges::equal(arrays.back().offsets, arrays.front().offsets))
                throw Error::damaged("the arrays of a Nested column differ in length");
        }
        if (types_.empty())
            learn_types(columns);
        append_entries(arrays, batch);
        sum_entries();
    }

    std::vector<Column> finish() override {
        Buffer<uint32_t> kept;
        Buffer<uint64_t> offsets;
        offsets.append_zeros(group_rows_.size() + 1);
        for (uint32_t entry = 0; entry < entries_.groups.size(); ++entry) {
            if (shape_.several_keys || !holds_only(&Member::is_default, values_of(entries_, entry))) {
                kept.push_back(entry);
                ++offsets[entries_.groups.template values<uint32_t>()[entry] + 1];
            }
        }
        std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
        std::vector<Column> columns;
        for (size_t i = 0, key = 0, member = 0; i < types_.size(); ++i) {
            Column array(without_low_cardinality(types_[i]));
            array.offsets = offsets;
            if (shape_.is_key[i]) {
                array.children[0] = take(entries_.keys[key++], kept);
            } else {
                for (const uint32_t entry : kept)
                    members_[member].write(values_of(entries_, entry)[member], array.children[0]);
                ++member;
            }
            columns.push_back(with_type(std::move(array), types_[i]));
        }
        return columns;
    }

private:
    void learn_types(Arguments columns) {
        for (size_t i = 0; i < columns.size(); ++i) {
            const TypePtr items = without_low_cardinality(types_.emplace_back(columns[i]->type)->inner());
            if (shape_.is_key[i])
                entries_.keys.emplace_back(items);
            else
                members_.emplace_back(items);
        }
    }

    void append_entries(const std::vector<Column>& arrays, const GroupedRows& batch) {
        steps_.assign(entries_.groups.size(), 0);
        group_rows_.resize(batch.count);
        const Buffer<uint64_t>& offsets = arrays.front().offsets;
        steps_.reserve(steps_.size() + offsets.back());
        entries_.values.reserve(entries_.values.size() + offsets.back() * members_.size());
        for (size_t row = 0; row < batch.rows.size(); ++row) {
            const uint64_t step = std::max<uint64_t>(group_rows_[batch.groups[row]]++, 1) - 1;
            for (uint64_t item = offsets[row]; item < offsets[row + 1]; ++item) {
                put(entries_.groups.data, batch.groups[row]);
                steps_.push_back(step);
                for (size_t i = 0, member = 0; i < arrays.size(); ++i)
                    if (!shape_.is_key[i])
                        entries_.values.push_back(members_[member++].read(arrays[i].children[0], item));
            }
        }
        for (size_t i = 0, key = 0; i < arrays.size(); ++i)
            if (shape_.is_key[i])
                entries_.keys[key++].append(arrays[i].children[0]);
    }

    /// By group and key. With several keys, each entry of a lone row is a run of its own and keeps its place.
    [[nodiscard]] KeyOrder order_entries() const {
        const std::span<const uint32_t> groups = entries_.groups.template values<uint32_t>();
        Column apart(entries_.groups.type);
        for (uint32_t entry = 0; entry < groups.size(); ++entry)
            put(apart.data, shape_.several_keys && group_rows_[groups[entry]] == 1 ? entry : 0U);
        Key key{{&entries_.groups}, {&apart}};
        for (const Column& column : entries_.keys)
            key.push_back({&column});
        return order_by_key(key, groups.size(), true);
    }

    void sum_entries() {
        const KeyOrder order = order_entries();
        Entries sums;
        Buffer<uint32_t> kept;
        for (size_t begin = 0, end = 1; begin < order.rows.size(); begin = end++) {
            while (end < order.rows.size() && order.starts_group[end] == 0)
                ++end;
            sums.values.resize((kept.size() + 1) * members_.size());
            if (sum_run({order.rows.data() + begin, end - begin}, values_of(sums, kept.size())))
                kept.push_back(order.rows[begin]);
        }
        sums.values.resize(kept.size() * members_.size());
        sums.groups = take(entries_.groups, kept);
        for (const Column& column : entries_.keys)
            sums.keys.push_back(take(column, kept));
        entries_ = std::move(sums);
    }

    /// Sums the entries that have one key. False if none is left.
    bool sum_run(std::span<const uint32_t> run, std::span<Value> sums) {
        bool is_held = false;
        for (size_t i = 0; i < run.size(); ++i) {
            const std::span<const Value> terms = values_of(entries_, run[i]);
            if (!std::exchange(is_held, true)) {
                std::ranges::copy(terms, sums.begin());
                continue;
            }
            for (size_t member = 0; member < sums.size(); ++member) {
                if (shape_.several_keys && steps_[run[i]] != steps_[run[i - 1]])
                    members_[member].narrow(sums[member]);
                add_term(sums[member], terms[member]);
            }
            is_held = !shape_.several_keys || !holds_only(&Member::is_zero, sums);
        }
        if (shape_.several_keys)
            for (size_t member = 0; member < sums.size(); ++member)
                members_[member].narrow(sums[member]);
        return is_held;
    }

    void add_term(Value& sum, const Value& term) const {
        if (shape_.several_keys && term.is_null && !sum.is_null)
            throw Error::refused("ClickHouse cannot add a NULL to an entry of a summed map that has several keys",
                                 "correct or delete those rows on a server, then merge again");
        if (sum.is_null && !shape_.several_keys) {
            sum = term;
        } else if (!sum.is_null && !term.is_null) {
            sum.whole += term.whole;
            sum.real += term.real;
        }
    }

    [[nodiscard]] bool holds_only(bool (Member::*test)(const Value&) const, std::span<const Value> values) const {
        return std::ranges::equal(members_, values, test);
    }
    [[nodiscard]] std::span<Value> values_of(Entries& entries, size_t entry) const {
        return std::span(entries.values).subspan(entry * members_.size(), members_.size());
    }

    SummedMapShape shape_;
    std::vector<TypePtr> types_;
    std::vector<Member> members_;
    Entries entries_;
    std::vector<uint64_t> group_rows_;
    std::vector<uint64_t> steps_; ///< For each entry, when its row is taken in. A group's first two go together.
};

} // namespace

FoldPtr map_summing_fold(SummedMapShape shape) {
    if (shape.has_wide_values)
        return std::make_unique<MapSummingFold<Int256>>(std::move(shape));
    return std::make_unique<MapSummingFold<WideInteger<1>>>(std::move(shape));
}

} // namespace parts
