#include "lib/rows/merge/summing.h"

#include "lib/rows/sort/key_order.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace parts {
namespace {

struct Wide256 {
    __uint128_t low;
    __uint128_t high;
    Wide256 operator+(Wide256 other) const {
        const __uint128_t sum = low + other.low;
        return {sum, high + other.high + (sum < low ? 1 : 0)};
    }
};

struct BrainFloat {
    uint16_t bits;
    [[nodiscard]] float widened() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
    BrainFloat operator+(BrainFloat other) const {
        return {static_cast<uint16_t>(std::bit_cast<uint32_t>(widened() + other.widened()) >> 16)};
    }
};

template <class T>
void add_to_groups(const Column& values, const char* nulls, Groups groups, Column& sums) {
    for (size_t row = 0; row < groups.size(); ++row) {
        char* sum = sums.data.data() + groups[row] * sizeof(T);
        if (nulls == nullptr || nulls[row] == 0)
            store(sum, static_cast<T>(load<T>(sum) + load<T>(values.data.data() + row * sizeof(T))));
    }
}

auto* adder_of(const Type& type) {
    switch (type.id) {
    case TypeId::BFloat16: return add_to_groups<BrainFloat>;
    case TypeId::Float32: return add_to_groups<float>;
    case TypeId::Float64: return add_to_groups<double>;
    default: break;
    }
    switch (type.width) {
    case 1: return add_to_groups<uint8_t>;
    case 2: return add_to_groups<uint16_t>;
    case 4: return add_to_groups<uint32_t>;
    case 8: return add_to_groups<uint64_t>;
    case 16: return add_to_groups<__uint128_t>;
    default: return add_to_groups<Wide256>;
    }
}

/// For each entry of a map column, its row's group and a number that keeps it apart from all others, if it must be.
/// ClickHouse leaves the lone row of a group as it is where the map has several keys.
std::pair<Column, Column> entry_labels(const Column& member, Groups groups, bool keeps_lone_rows) {
    Column group(simple_type(TypeId::UInt32));
    Column apart(simple_type(TypeId::UInt32));
    for (size_t row = 0; row < groups.size(); ++row) {
        const bool lone = (row == 0 || groups[row - 1] != groups[row]) &&
                          (row + 1 == groups.size() || groups[row + 1] != groups[row]);
        for (uint32_t entry = 1; entry <= member.offsets[row + 1] - member.offsets[row]; ++entry) {
            put(group.data, groups[row]);
            put(apart.data, lone && keeps_lone_rows ? entry : 0U);
        }
    }
    return {std::move(group), std::move(apart)};
}

/// With several keys, ClickHouse drops an entry only when adding to it gives zero. An entry that arrives as zero
/// stays until the next one cancels it, so an odd number of trailing zeros leaves one.
void keep_unmatched_zeros(const std::vector<Column>& members, const std::vector<bool>& is_key, const KeyOrder& order,
                          Groups entry_groups, Buffer<uint8_t>& keep) {
    Buffer<uint8_t> nonzero;
    nonzero.append_zeros(order.rows.size());
    for (size_t i = 0; i < members.size(); ++i)
        if (!is_key[i])
            mark_nonzero(members[i].children[0], nonzero);
    for (size_t i = 0; i < order.rows.size(); ++i)
        keep[entry_groups[i]] = nonzero[order.rows[i]] != 0 ? 0 : keep[entry_groups[i]] ^ 1;
}

} // namespace

bool is_summable(const TypePtr& type) {
    return bare_type(type)->is_number();
}

Column sum_rows(const Column& rows, Groups groups, size_t group_count) {
    if (rows.type->layout == Layout::dictionary)
        return with_type(sum_rows(without_low_cardinality(rows), groups, group_count), rows.type);
    Column sums(rows.type);
    sums.append_defaults(group_count);
    if (rows.type->layout != Layout::nullable) {
        adder_of (*rows.type)(rows, nullptr, groups, sums);
        return sums;
    }
    adder_of (*rows.type->inner())(rows.children[0], rows.data.data(), groups, sums.children[0]);
    for (size_t row = 0; row < groups.size(); ++row)
        if (rows.data[row] == 0)
            sums.data[groups[row]] = 0;
    return sums;
}

void mark_nonzero(const Column& sums, std::span<uint8_t> keep) {
    if (sums.type->layout == Layout::dictionary) {
        mark_nonzero(without_low_cardinality(sums), keep);
        return;
    }
    Column zero(sums.type);
    zero.append_defaults(1);
    for (size_t row = 0; row < keep.size(); ++row)
        if (keep[row] == 0 && compare_rows(sums, row, zero, 0) != 0)
            keep[row] = 1;
}

std::vector<bool> summed_map_keys(const std::vector<NameAndType>& members) {
    std::vector<bool> is_key;
    for (const auto& [name, type] : members) {
        const TypePtr item = without_low_cardinality(type->inner());
        is_key.push_back(is_key.empty() || name.ends_with("ID") || name.ends_with("Key") || name.ends_with("Type"));
        const bool usable_key = item->is_string() || (item->layout == Layout::fixed && !item->is_float() &&
                                                      item->id != TypeId::Decimal && item->id != TypeId::UUID);
        if (!(is_key.back() ? usable_key : is_summable(item)))
            return {};
    }
    return members.size() < 2 ? std::vector<bool>{} : is_key;
}

std::vector<Column> sum_map_rows(const std::vector<Column>& members, const std::vector<bool>& is_key, Groups groups,
                                 size_t group_count) {
    for (const Column& member : members)
        if (!std::ranges::equal(member.offsets, members[0].offsets))
            throw Error::damaged("the arrays of a Nested column differ in length");
    const bool several_keys = std::count(is_key.begin(), is_key.end(), true) > 1;
    const auto [group, apart] = entry_labels(members[0], groups, several_keys);
    Key key{{&group}, {&apart}};
    for (size_t i = 0; i < members.size(); ++i)
        if (is_key[i])
            key.push_back({&members[i].children[0]});
    const KeyOrder order = order_by_key(key, group.size(), true);
    Buffer<uint32_t> entry_groups;
    const size_t entries = number_groups(order.starts_group, entry_groups);
    const Buffer<uint32_t> firsts = first_rows(order);

    Buffer<uint8_t> keep;
    keep.append_zeros(entries);
    if (several_keys)
        keep_unmatched_zeros(members, is_key, order, entry_groups, keep);
    std::vector<Column> items;
    for (size_t i = 0; i < members.size(); ++i) {
        const Column& all = members[i].children[0];
        items.push_back(is_key[i] ? take(all, firsts) : sum_rows(take(all, order.rows), entry_groups, entries));
        if (!is_key[i])
            mark_nonzero(items.back(), keep);
    }

    Buffer<uint32_t> kept;
    Buffer<uint64_t> offsets;
    offsets.append_zeros(group_count + 1);
    for (uint32_t entry = 0; entry < entries; ++entry) {
        if (keep[entry] != 0)
            kept.push_back(entry);
        offsets[group.values<uint32_t>()[firsts[entry]] + 1] += keep[entry];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Column> sums;
    for (size_t i = 0; i < members.size(); ++i) {
        sums.emplace_back(members[i].type).offsets = offsets;
        sums.back().children[0] = take(items[i], kept);
    }
    return sums;
}

} // namespace parts
