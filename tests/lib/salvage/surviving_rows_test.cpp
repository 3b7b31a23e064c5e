#include "lib/salvage/surviving_rows.h"
#include "tests/lib/damaged_copy.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

namespace parts {
namespace {

struct Survivors {
    Survivors(const Part& part, const TableDefinition& table, bool fill_defaults) {
        SurvivingRows rows(part, table, {"user_id", "city", "ms"}, fill_defaults);
        while (const std::optional<Block> block = rows.next())
            std::ranges::copy(block->find("ms")->values<uint32_t>(), std::back_inserter(ms));
        damage = rows.damage();
    }

    std::vector<uint32_t> ms;
    std::vector<DamagedRange> damage;
};

} // namespace

TEST_CASE("a damaged block costs its granule, or with defaults only its column there") {
    constexpr ptrdiff_t granule_rows = 128;
    const SampleTable visits("visits");
    const Survivors sound(visits.parts.at(0), *visits.definition, false);
    REQUIRE(sound.ms.size() == 3000);
    CHECK(sound.damage.empty());

    // This byte lies in a block of city.
    const DamagedCopy copy("visits", "all_1_1_0", "data.bin", 5000);
    const std::vector<Part> parts = copy.found.load(copy.found.selected_places());
    const Survivors dropping(parts.at(0), *visits.definition, false);
    REQUIRE(dropping.damage.size() == 1);
    const DamagedRange& lost = dropping.damage[0];
    CHECK(lost.end_granule == lost.first_granule + 1);
    CHECK(lost.columns == std::vector<std::string>{"city"});
    std::vector<uint32_t> others = sound.ms;
    const auto first_lost = others.begin() + static_cast<ptrdiff_t>(lost.first_granule) * granule_rows;
    others.erase(first_lost, first_lost + granule_rows);
    CHECK(dropping.ms == others);

    const Survivors filling(parts.at(0), *visits.definition, true);
    CHECK(filling.ms == sound.ms);
    CHECK(filling.damage.at(0).filled);
}

} // namespace parts
