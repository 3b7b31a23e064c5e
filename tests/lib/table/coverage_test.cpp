#include "lib/table/coverage.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

using namespace parts;

namespace {

std::vector<PartName> random_names(std::mt19937& chance, size_t count) {
    std::vector<PartName> names;
    while (names.size() < count) {
        const auto first = static_cast<int64_t>(chance() % 12);
        const PartName name{chance() % 2 == 0 ? "1" : "2", first, first + static_cast<int64_t>(chance() % 5),
                            static_cast<uint32_t>(chance() % 3), static_cast<int64_t>(chance() % 2)};
        if (std::ranges::count(names, name) == 0)
            names.push_back(name);
    }
    return names;
}

} // namespace

TEST_CASE("covering and intersecting parts are those that comparing every pair finds") {
    std::mt19937 chance(1); // NOLINT(*-msc51-cpp)
    for (int round = 0; round < 200; ++round) {
        const std::vector<PartName> names = random_names(chance, 14);
        const std::vector<size_t> covering = find_covering(names);
        std::vector<PartName> active;
        for (size_t i = 0; i < names.size(); ++i) {
            const bool is_covered = std::ranges::any_of(
                names, [&](const PartName& other) { return other != names[i] && other.covers(names[i]); });
            REQUIRE((covering[i] != i) == is_covered);
            REQUIRE(names[covering[i]].covers(names[i]));
            REQUIRE(covering[covering[i]] == covering[i]);
            if (!is_covered)
                active.push_back(names[i]);
        }
        size_t pairs = 0;
        for (const PartName& name : active)
            pairs += std::ranges::count_if(active, [&](const PartName& other) { return name.intersects(other); });
        REQUIRE(find_intersections(active).size() * 2 == pairs);
    }
}

TEST_CASE("the suggested parts hold the most blocks") {
    std::vector<PartName> names;
    for (const char* text : {"all_1_4_1", "all_3_8_1", "all_5_9_1", "7_1_2_1", "7_2_9_1"})
        names.push_back(PartName::parse(text).value());
    CHECK(widest_disjoint_set(names) == std::vector<size_t>{0, 2, 4});
}
