#include "formats/column/dynamic/split_column.h"

#include <algorithm>
#include <bit>

namespace parts {
namespace {

using SixteenBytes = uint8_t __attribute__((vector_size(16)));

std::string_view discriminators_of(const Column& variant) {
    return view(variant.children[0].data);
}

/// Calls `visit(row, member)` for the rows that are not NULL. Most paths are absent from most rows.
template <class Visit>
void for_each_held_value(std::string_view discriminators, Visit visit) {
    size_t row = 0;
    for (; row + sizeof(uint64_t) <= discriminators.size(); row += sizeof(uint64_t)) {
        for (uint64_t held = ~load<uint64_t>(discriminators.data() + row); held != 0;) {
            const size_t byte = std::countr_zero(held) / 8;
            visit(row + byte, static_cast<uint8_t>(discriminators[row + byte]));
            held &= ~(uint64_t{0xFF} << byte * 8);
        }
    }
    for (; row < discriminators.size(); ++row)
        if (const auto member = static_cast<uint8_t>(discriminators[row]); member != null_discriminator)
            visit(row, member);
}

} // namespace

SplitVariant::SplitVariant(const Type& declared, const std::vector<TypePtr>& members)
    : Type{
          .id = declared.id, .layout = Layout::tuple, .name = declared.name, .children = {simple_type(TypeId::UInt8)}} {
    children.insert(children.end(), members.begin(), members.end());
}

std::optional<uint8_t> SplitVariant::find_member(const std::string& member_name) const {
    const auto members = std::span(children).subspan(1);
    const auto found = std::ranges::lower_bound(members, member_name, {}, &Type::name);
    if (found == members.end() || (*found)->name != member_name)
        return std::nullopt;
    return static_cast<uint8_t>(found - members.begin());
}

SplitJson::SplitJson(TypePtr declared_type, bool with_shared_data)
    : Type{.id = TypeId::JSON, .layout = Layout::tuple, .name = declared_type->name, .children = {shared_data_type()}},
      declared(std::move(declared_type)), has_shared_data(with_shared_data) {}

void SplitJson::add_path(const std::string& path, TypePtr split) {
    paths_.insert(path);
    places_.push_back(split ? static_cast<uint32_t>(children.size()) : in_other_group);
    if (!split)
        return;
    children.push_back(std::move(split));
    if (places_.size() <= declared->children.size())
        first_dynamic = children.size();
}

uint32_t SplitJson::place_of(std::string_view path) const {
    if (const std::optional<uint32_t> known = paths_.find(path))
        return places_[*known];
    return has_shared_data ? in_shared_data : in_other_group;
}

const TypePtr& shared_data_type() {
    static const TypePtr type =
        array_type(tuple_type({low_cardinality_type(simple_type(TypeId::String)), simple_type(TypeId::String)}));
    return type;
}

size_t count_discriminator(std::string_view discriminators, uint8_t wanted) {
    size_t count = 0;
    while (discriminators.size() >= sizeof(SixteenBytes)) {
        const size_t steps = std::min<size_t>(discriminators.size() / sizeof(SixteenBytes), UINT8_MAX);
        SixteenBytes matches{};
        for (size_t i = 0; i < steps; ++i)
            matches += (load<SixteenBytes>(discriminators.data() + i * sizeof(SixteenBytes)) == wanted) & 1;
        for (size_t lane = 0; lane < sizeof(SixteenBytes); ++lane)
            count += matches[lane];
        discriminators.remove_prefix(steps * sizeof(SixteenBytes));
    }
    return count + std::ranges::count(discriminators, static_cast<char>(wanted));
}

void count_members(std::string_view discriminators, size_t members, MemberCounts& counts) {
    constexpr size_t most_passes = 16;
    if (members <= most_passes) {
        for (size_t member = 0; member < members; ++member)
            counts[member] = count_discriminator(discriminators, static_cast<uint8_t>(member));
        return;
    }
    counts.fill(0);
    for_each_held_value(discriminators, [&](size_t, uint8_t member) { ++counts[member]; });
}

void append_split_variant(const Column& from, size_t begin, size_t end, Column& out) {
    const size_t members = from.children.size() - 1;
    MemberCounts before;
    MemberCounts within;
    count_members(discriminators_of(from).substr(0, begin), members, before);
    count_members(discriminators_of(from).substr(begin, end - begin), members, within);
    out.children[0].append(from.children[0], begin, end);
    for (size_t member = 0; member < members; ++member)
        out.children[member + 1].append(from.children[member + 1], before[member], before[member] + within[member]);
}

void gather_split_variant(const Column& from, std::span<const uint32_t> rows, Column& out) {
    const size_t members = from.children.size() - 1;
    for (size_t member = 0; member < members; ++member) {
        if (from.children[member + 1].size() == from.size()) {
            std::memset(out.children[0].data.extend(rows.size()), static_cast<int>(member), rows.size());
            return out.children[member + 1].append_rows(from.children[member + 1], rows);
        }
    }
    Buffer<uint32_t> row_in_member(from.size());
    std::vector<uint32_t> seen(members);
    for_each_held_value(discriminators_of(from),
                        [&](size_t row, uint8_t member) { row_in_member[row] = seen[member]++; });

    const size_t start = out.size();
    out.children[0].append_rows(from.children[0], rows);
    std::vector<Buffer<uint32_t>> wanted(members);
    for (size_t member = 0; member < members; ++member)
        wanted[member].reserve(std::min<size_t>(seen[member], rows.size()));
    for_each_held_value(discriminators_of(out).substr(start),
                        [&](size_t i, uint8_t member) { wanted[member].push_back(row_in_member[rows[i]]); });
    for (size_t member = 0; member < members; ++member)
        out.children[member + 1].append_rows(from.children[member + 1], wanted[member]);
}

void append_null_variants(size_t count, Column& out) {
    std::memset(out.children[0].data.extend(count), null_discriminator, count);
}

} // namespace parts
