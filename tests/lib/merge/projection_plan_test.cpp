#include "lib/merge/projection_plan.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

using namespace parts;

TEST_CASE("a projection is merged, rebuilt, dropped, left out or refused as ClickHouse's settings say") {
    // Of the two parts, only the second stores the projection.
    const SampleTable visits("visits");
    const Sources without{&visits.parts[0]};
    const Sources with{&visits.parts[1]};
    const Sources both{without[0], with[0]};
    const std::string mode = "deduplicate_merge_projection_mode = ";
    const struct {
        const Sources& sources;
        std::string settings;
        RowRule rule;
        bool reducing;
        std::string outcome;
    } cases[] = {
        {with, "", {}, false, "merged"},
        {without, "", {}, false, "absent"},
        {both, "", {}, false, "refused"},
        {both, "materialize_projections_on_merge = 1", {}, false, "rebuilt"},
        {without, "materialize_projections_on_merge = 1", {}, false, "rebuilt"},
        {with, "", {}, true, "rebuilt"},
        {with, mode + "'rebuild'", {.engine = Engine::replacing}, true, "rebuilt"},
        {with, mode + "'drop'", {.engine = Engine::replacing}, true, "dropped"},
        {with, mode + "'ignore'", {.engine = Engine::replacing}, true, "merged"},
        {with, "", {.deduplicate_by = {"user_id"}}, true, "refused"},
    };
    for (const auto& c : cases) {
        CAPTURE(&c - cases);
        const TableDefinitionPtr table = bind_table(
            "CREATE TABLE visits (user_id UInt64, city LowCardinality(String), ms UInt32, PROJECTION by_city "
            "(SELECT * ORDER BY city)) ENGINE = MergeTree ORDER BY user_id" +
            (c.settings.empty() ? "" : " SETTINGS " + c.settings));
        const auto plan = [&] { return plan_projections(visits.found, *table, c.sources, c.rule, c.reducing); };
        if (c.outcome == "refused") {
            CHECK_THROWS_AS(plan(), Error);
            continue;
        }
        const std::vector<ProjectionPlan> plans = plan();
        const char* const actions[] = {"merged", "rebuilt", "dropped"};
        CHECK(c.outcome == (plans.empty() ? "absent" : actions[static_cast<size_t>(plans[0].action)]));
    }
}
