#include "formats/column/dynamic/dynamic_structures.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace parts {
namespace {

constexpr uint64_t usual_wide_buckets = 32;
constexpr uint64_t usual_compact_buckets = 8;

template <class Form>
Form first_known(const std::optional<Form>& stated, const std::optional<Form>& shown, Form otherwise) {
    return stated.value_or(shown.value_or(otherwise));
}

SharedKind written_shared_kind(const DynamicForms& stated, const DynamicForms& shown) {
    // A server that inserts plain maps in version 3 was told to, or is older than the other kinds are as defaults.
    const bool keeps_to_maps = shown.inserted_shared_kind == SharedKind::map;
    return first_known(stated.shared_kind, shown.shared_kind, keeps_to_maps ? SharedKind::map : SharedKind::advanced);
}

} // namespace

uint64_t DynamicSettings::map_buckets(MapSizes sizes) const {
    if (sizes.mean() < static_cast<double>(min_map_size))
        return 1;
    const double wanted = std::round(map_factor * std::pow(sizes.mean(), map_power));
    return static_cast<uint64_t>(std::max(1.0, std::min(wanted, static_cast<double>(max_map_buckets))));
}

void DynamicStructures::add_forms(const DynamicForms& found) {
    const std::lock_guard lock(mutex_);
    const auto keep_greatest = [&](auto... form) { ((forms_.*form = std::max(forms_.*form, found.*form)), ...); };
    keep_greatest(&DynamicForms::variant_pieces, &DynamicForms::dynamic, &DynamicForms::json,
                  &DynamicForms::shared_kind, &DynamicForms::wide_buckets, &DynamicForms::compact_buckets,
                  &DynamicForms::inserted_shared_kind, &DynamicForms::map_order);
}

void DynamicStructures::add_counts(const std::string& place, const RowCounts& found) {
    const std::lock_guard lock(mutex_);
    RowCounts& known = counts_[place];
    for (const auto& [name, count] : found)
        known[name] += count;
}

void DynamicStructures::add_maps(const std::string& place, MapSizes found) {
    const std::lock_guard lock(mutex_);
    MapSizes& known = maps_[place];
    known.maps += found.maps;
    known.entries += found.entries;
}

DynamicForms DynamicStructures::forms() const {
    const std::lock_guard lock(mutex_);
    return forms_;
}

ChosenNames DynamicStructures::choose(const std::string& place, size_t own_limit, size_t shared_limit) const {
    std::vector<std::pair<uint64_t, std::string_view>> ranked;
    if (const std::lock_guard lock(mutex_); counts_.contains(place))
        for (const auto& [name, count] : counts_.at(place))
            ranked.emplace_back(count, name);
    // Of those that are used equally often, ClickHouse prefers the first paths, but the last types.
    if (!place.ends_with(".object_structure"))
        std::ranges::reverse(ranked);
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.first; });
    ChosenNames chosen;
    for (const auto& [count, name] : ranked) {
        if (chosen.own.size() < own_limit)
            chosen.own.emplace(name, count);
        else if (chosen.shared.size() < shared_limit)
            chosen.shared.emplace(name, count);
    }
    return chosen;
}

MapSizes DynamicStructures::maps(const std::string& place) const {
    const std::lock_guard lock(mutex_);
    const auto found = maps_.find(place);
    return found == maps_.end() ? MapSizes{} : found->second;
}

WrittenForms::WrittenForms(const DynamicForms& stated, const DynamicForms& shown, bool compact)
    : json(first_known(stated.json, shown.json, Generation::v1)),
      dynamic(first_known(stated.dynamic, shown.dynamic, json)),
      variant_pieces(first_known(stated.variant_pieces, shown.variant_pieces, dynamic != Generation::v1)),
      shared_kind(json == Generation::v3 ? written_shared_kind(stated, shown) : SharedKind::map),
      shared_buckets(compact ? first_known(stated.compact_buckets, shown.compact_buckets, usual_compact_buckets)
                             : first_known(stated.wide_buckets, shown.wide_buckets, usual_wide_buckets)),
      map_order(stated.map_order ? stated.map_order : shown.map_order) {}

} // namespace parts
