#include "formats/column/dynamic_structures.h"

#include <algorithm>
#include <vector>

namespace parts {

DynamicStructure::Choice DynamicStructure::choose(size_t limit, size_t shared_limit) const {
    std::vector<std::pair<uint64_t, std::string_view>> ranked;
    ranked.reserve(rows.size());
    for (const auto& [name, count] : rows)
        ranked.emplace_back(count, name);
    std::sort(ranked.rbegin(), ranked.rend());
    Choice choice;
    for (const auto& [count, name] : ranked) {
        if (choice.own.size() < limit)
            choice.own.emplace(name, count);
        else if (choice.shared.size() < shared_limit)
            choice.shared.emplace(name, count);
    }
    return choice;
}

void DynamicStructures::add(const std::string& stream, const DynamicStructure& found) {
    const std::lock_guard lock(mutex_);
    DynamicStructure& known = by_stream_[stream];
    known.generation = std::max(known.generation, found.generation);
    known.buckets = std::max(known.buckets, found.buckets);
    for (const auto& [name, count] : found.rows)
        known.rows[name] += count;
}

DynamicStructure DynamicStructures::find(const std::string& stream) const {
    const std::lock_guard lock(mutex_);
    const auto found = by_stream_.find(stream);
    return found == by_stream_.end() ? DynamicStructure{} : found->second;
}

} // namespace parts
