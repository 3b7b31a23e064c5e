#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/plan/hypothetical/hypothetical_table.h"
#include "lib/plan/workload/planned_workload.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

namespace parts {
namespace {

constexpr ClickHouseVersion older_rules = version_26_7;
constexpr ClickHouseVersion newer_rules = version_26_10;

struct PlannedTable {
    explicit PlannedTable(const std::string& name, const std::vector<std::string>& what_if = {})
        : sample(name), table(sample.found), design(hypothetical_table(table, what_if, default_what_if_memory)) {}

    [[nodiscard]] Plan plan(const std::string& sql, ClickHouseVersion version = newer_rules) const {
        PlannedTables tables(server_tables_of({sample.found}, {}), {}, {});
        tables.replace(*tables.home(), design);
        Workload workload;
        workload.add_script(sql, "", {});
        return plan_workload(tables, workload, {version}).queries.at(0).plan().scans.at(0).plan;
    }

    [[nodiscard]] std::string outcome(const std::string& sql, ClickHouseVersion version) const {
        const Plan result = plan(sql, version);
        return result.failure ? result.failure->code : result.chosen.value_or("none");
    }

    SampleTable sample;
    TableIndexes table;
    TableIndexes design;
};

TEST_CASE("the forcing settings differ between 26.7 and 26.10") {
    const PlannedTable events("events");
    const std::string dearer = "SELECT ms FROM events WHERE user_id = 7 SETTINGS ";
    const struct {
        std::string sql, older, newer;
    } cases[] = {
        {dearer + "prefer_optimize_projection = 1", "UNKNOWN_SETTING", "by_city"},
        {"SELECT ms FROM events FINAL SETTINGS prefer_optimize_projection = 1", "UNKNOWN_SETTING", "none"},
        {dearer + "force_optimize_projection = 1", "PROJECTION_NOT_USED", "by_city"},
        {dearer + "force_primary_key = 1", "INDEX_NOT_USED", "none"},
        {"SELECT ms FROM events WHERE city = 'Oslo' SETTINGS force_primary_key = 1", "INDEX_NOT_USED",
         "INDEX_NOT_USED"},
        {dearer + "force_primary_key = 1, force_optimize_projection = 1", "INDEX_NOT_USED", "PROJECTION_NOT_USED"},
    };
    for (const auto& c : cases) {
        CAPTURE(c.sql);
        CHECK(events.outcome(c.sql, older_rules) == c.older);
        CHECK(events.outcome(c.sql, newer_rules) == c.newer);
    }
}

TEST_CASE("a projection part that lacks a needed column is uncovered only if its parent has the column") {
    PlannedTable events("events");
    const auto declared = events.design.projections.front();
    const auto without_ms = [&](size_t position) {
        ProjectionPart part = declared->parts[position];
        std::vector<NameAndType> columns(part.columns->begin(), part.columns->end());
        std::erase_if(columns, [&](const NameAndType& column) { return position < 2 && column.name == "ms"; });
        part.columns = std::make_shared<const ColumnList>(std::move(columns));
        if (position == 0)
            part.parent_columns = part.columns;
        return part;
    };
    events.design.projections = {std::make_shared<const ProjectionIndexes>(
        ProjectionIndexes{declared->definition, false, {events.table.parts.size(), without_ms}})};
    const auto uncovered = [&](const std::string& column, ClickHouseVersion version) {
        const Plan plan = events.plan("SELECT " + column + " FROM events WHERE city = 'Oslo'", version);
        return plan.candidates.at(0).cost.value_or(ProjectionCost{}).uncovered.size();
    };
    CHECK(uncovered("ms", older_rules) == 1);
    CHECK(uncovered("ms", newer_rules) == 1);
    CHECK(uncovered("url", newer_rules) == 0);
}

TEST_CASE("in 26.10 no projection replaces the rest of a part whose granules were counted") {
    const PlannedTable visits("visits",
                              {"p (SELECT user_id ORDER BY user_id) WITH SETTINGS (index_granularity = 8192)"});
    const std::string sql = "SELECT count() FROM visits WHERE user_id BETWEEN 300 AND 1500";
    CHECK(visits.outcome(sql, older_rules) == exact_count_projection);
    CHECK(visits.outcome(sql, newer_rules) == exact_count_projection);
    CHECK(visits.plan(sql, older_rules).reads.at(0).projection == "p");
    CHECK(visits.plan(sql, newer_rules).reads.at(0).projection.empty());
}

TEST_CASE("both versions give the reason that leads to a fix") {
    const PlannedTable events("events",
                              {"slow (SELECT url WHERE ms > 800 ORDER BY url)", "urls (SELECT url ORDER BY url)"});
    const struct {
        std::string sql;
        size_t candidate;
        std::string reason;
    } cases[] = {
        {"SELECT city, avg(ms) FROM events GROUP BY city", 1, "does not store avg(ms)"},
        {"SELECT url, count() FROM events GROUP BY url", 1, "groups by url"},
        {"SELECT sum(ms) FROM events WHERE refund > 0", 1, "the filter refund > 0"},
        {"SELECT url FROM events WHERE ms > 801", 2, "only rows with ms > 800"},
        {"SELECT ms, price FROM events WHERE url = 'x'", 3, "lacks the columns ms, price"},
        {"SELECT url FROM events", 0, "neither a filter nor a sort"},
        {"SELECT url FROM events WHERE user_id = 7", 0, "more marks than the table"},
    };
    for (const ClickHouseVersion version : {older_rules, newer_rules}) {
        for (const auto& c : cases) {
            const std::string reason = events.plan(c.sql, version).candidates.at(c.candidate).reason;
            CAPTURE(reason);
            CHECK(reason.find(c.reason) != std::string::npos);
        }
    }
}

TEST_CASE("what-if builds the index that ClickHouse wrote") {
    const PlannedTable events("events", {"by_city", "daily"});
    for (size_t projection = 0; projection < events.design.projections.size(); ++projection) {
        for (size_t part = 0; part < events.table.parts.size(); ++part) {
            const SparseIndex& real = events.table.projections[projection]->parts[part].index;
            const SparseIndex& built = events.design.projections[projection]->parts[part].index;
            REQUIRE(built.granule_starts == real.granule_starts);
            REQUIRE(built.columns.size() == real.columns.size());
            for (size_t column = 0; column < real.columns.size(); ++column)
                for (size_t mark = 0; mark <= real.granules(); ++mark)
                    CHECK((KeyValue::of(built.columns[column], mark) == KeyValue::of(real.columns[column], mark)));
        }
    }
}

TEST_CASE("what is not modelled makes a plan inexact only where it could matter") {
    const PlannedTable events("events");
    const std::pair<std::string, bool> cases[] = {
        {"WHERE noSuchFunction(user_id) = 1", false},
        {"WHERE noSuchFunction(refund) = 1", true},
        {"WHERE user_id IN (SELECT id FROM other)", false},
        {"WHERE user_id IN (SELECT 7)", true},
        {"SETTINGS max_threads = 2", true},
        {"WHERE user_id IN (1, 2) SETTINGS transform_null_in = 1", false},
        {"WHERE user_id IN (1, 2) SETTINGS transform_null_in = 0, join_use_nulls = 1, mutations_sync = 2", true},
        {"WHERE user_id = 1 SETTINGS use_query_condition_cache = 1", true},
        {"SETTINGS a_setting_of_a_later_version = 1", false},
    };
    for (const auto& c : cases) {
        CAPTURE(c.first);
        CHECK(events.plan("SELECT ms FROM events " + c.first).inexact.empty() == c.second);
    }
}

} // namespace
} // namespace parts
