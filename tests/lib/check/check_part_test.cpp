#include "lib/check/check_part.h"
#include "tests/lib/damaged_copy.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

namespace parts {

TEST_CASE("a part that ClickHouse wrote has no finding") {
    const SampleTable cities("cities");
    const PartVerdict verdict =
        check_part(cities.found.selected_places().at(0), cities.definition.get(), CheckDepth::full);
    CHECK(verdict.findings.empty());
    CHECK(verdict.reads_whole);
    CHECK(verdict.rows == 2);
}

TEST_CASE("a changed byte escapes the check of sizes, but not the full one") {
    const DamagedCopy copy("events", "202601_2_2_0", "ms.bin", 100);
    CHECK_FALSE(check_part(copy.place(), copy.found.definition.get(), CheckDepth::sizes).is_broken);
    const PartVerdict verdict = check_part(copy.place(), copy.found.definition.get(), CheckDepth::full);
    CHECK(verdict.is_broken);
    CHECK_FALSE(verdict.reads_whole);
}

TEST_CASE("damage in a projection breaks that projection alone") {
    const DamagedCopy copy("visits", "all_2_2_0", "by_city.proj/data.bin", 100);
    const PartVerdict verdict = check_part(copy.place(), copy.found.definition.get(), CheckDepth::full);
    CHECK_FALSE(verdict.is_broken);
    CHECK(verdict.broken_projections == std::vector<std::string>{"by_city"});
}

TEST_CASE("a part has a finding under a sorting key that its rows do not follow") {
    const SampleTable visits("visits");
    const TableDefinitionPtr by_ms = bind_table(
        "CREATE TABLE t (user_id UInt64, city LowCardinality(String), ms UInt32) ENGINE = MergeTree ORDER BY ms");
    CHECK_FALSE(check_part(visits.found.selected_places().at(0), by_ms.get(), CheckDepth::full).findings.empty());
}

} // namespace parts
