#include "lib/table/coverage.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace parts {
namespace {

template <class Less>
std::vector<size_t> name_positions_by(std::span<const PartName> names, Less less) {
    std::vector<size_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](size_t a, size_t b) { return less(names[a], names[b]); });
    return order;
}

/// Puts every part after all the parts that cover it.
bool outer_first(const PartName& a, const PartName& b) {
    return std::tie(a.partition, a.min_block, b.max_block, b.level, b.mutation) <
           std::tie(b.partition, b.min_block, a.max_block, a.level, a.mutation);
}

bool ends_before(const PartName& earlier, const PartName& name) {
    return earlier.partition != name.partition || earlier.max_block < name.min_block;
}

} // namespace

std::vector<size_t> find_covering(std::span<const PartName> names) {
    std::vector<size_t> covering(names.size());
    // The uncovered parts that reach the current block: one, unless parts intersect.
    std::vector<size_t> reaching;
    for (const size_t i : name_positions_by(names, outer_first)) {
        std::erase_if(reaching, [&](size_t other) { return ends_before(names[other], names[i]); });
        const auto outer = std::ranges::find_if(reaching, [&](size_t other) { return names[other].covers(names[i]); });
        covering[i] = outer == reaching.end() ? i : *outer;
        if (covering[i] == i)
            reaching.push_back(i);
    }
    return covering;
}

std::vector<Intersection> find_intersections(std::span<const PartName> names, size_t limit) {
    std::vector<Intersection> found;
    const std::vector<size_t> order = name_positions_by(names, outer_first);
    for (size_t i = 0; i < order.size(); ++i) {
        const PartName& name = names[order[i]];
        for (size_t j = i + 1; j < order.size() && !ends_before(name, names[order[j]]) && found.size() < limit; ++j) {
            const PartName& later = names[order[j]];
            if (name.intersects(later))
                found.push_back({order[i], order[j], later.min_block, std::min(name.max_block, later.max_block)});
        }
    }
    return found;
}

std::vector<size_t> widest_disjoint_set(std::span<const PartName> names) {
    const std::vector<size_t> order = name_positions_by(names, [](const PartName& a, const PartName& b) {
        return std::tie(a.partition, a.max_block, b.level) < std::tie(b.partition, b.max_block, a.level);
    });
    // Weighted interval scheduling: `blocks[n]` is the best total among the first n, which end no later than the rest.
    std::vector<uint64_t> blocks(order.size() + 1);
    std::vector<size_t> before(order.size());
    for (size_t n = 0; n < order.size(); ++n) {
        const PartName& name = names[order[n]];
        const auto earlier = std::span(order).first(n);
        before[n] =
            std::ranges::partition_point(earlier, [&](size_t other) { return ends_before(names[other], name); }) -
            earlier.begin();
        const uint64_t width = static_cast<uint64_t>(name.max_block) - static_cast<uint64_t>(name.min_block) + 1;
        blocks[n + 1] = std::max(blocks[n], blocks[before[n]] + width);
    }
    std::vector<size_t> kept;
    for (size_t n = order.size(); n > 0;) {
        if (blocks[n] == blocks[n - 1]) {
            --n;
        } else {
            kept.push_back(order[n - 1]);
            n = before[n - 1];
        }
    }
    std::ranges::sort(kept);
    return kept;
}

} // namespace parts
