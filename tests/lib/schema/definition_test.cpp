#include "lib/schema/definition.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

std::string stored_columns(const TableDefinition& table) {
    std::vector<std::string> columns;
    for (const ColumnDefinition& column : table.columns)
        columns.push_back(column.name + " " + column.type->name);
    return join(columns, "; ");
}

std::string key_text(const KeyDefinition& key) {
    std::vector<std::string> elements;
    for (size_t i = 0; i < key.size(); ++i)
        elements.push_back(canonical_text(*key.syntax[i]) + (key.descending[i] ? " DESC" : ""));
    return join(elements);
}

Error failure_of(std::string_view sql) {
    try {
        bind_table(sql);
    } catch (const Error& error) {
        return error;
    }
    FAIL("the definition was accepted");
    return {};
}

} // namespace

TEST_CASE("a definition stores neither ALIAS nor EPHEMERAL columns, and flattens Nested") {
    const auto table =
        bind_table("CREATE TABLE t (twice ALIAS k * 2, k UInt8, raw String EPHEMERAL 'ab', "
                   "size DEFAULT length(raw) + twice, n Nested(a Int8, b String), o Date NULL) ORDER BY k");
    CHECK(stored_columns(*table) == "k UInt8; size UInt64; n.a Array(Int8); n.b Array(String); o Nullable(Date)");
    const auto inputs = required_columns(*table->find_column("size")->default_expression);
    REQUIRE(inputs.size() == 1);
    CHECK(inputs[0].name == "k");
}

TEST_CASE("engines are known under their Replicated and Shared names") {
    const struct {
        std::string engine;
        Engine kind;
        std::string version;
        bool replicated;
    } cases[] = {
        {"MergeTree()", Engine::ordinary, "", false},
        {"ReplicatedMergeTree", Engine::ordinary, "", true},
        {"ReplicatedReplacingMergeTree('/t/{shard}', '{replica}', v)", Engine::replacing, "v", true},
        {"SharedReplacingMergeTree(v)", Engine::replacing, "v", true},
        {"ReplicatedGraphiteMergeTree('rollup')", Engine::graphite, "", true},
        {"VersionedCollapsingMergeTree(s, v)", Engine::versioned_collapsing, "v", false},
    };
    for (const auto& c : cases) {
        CAPTURE(c.engine);
        const auto table = bind_table("CREATE TABLE t (k UInt8, v UInt8, s Int8) ENGINE = " + c.engine + " ORDER BY k");
        CHECK(table->engine.kind == c.kind);
        CHECK(table->engine.version == c.version);
        CHECK(table->engine.replicated == c.replicated);
    }
}

TEST_CASE("the version of VersionedCollapsing joins the sorting key and not the primary key") {
    const auto table = bind_table(
        "CREATE TABLE t (k UInt8, v UInt8, s Int8) ENGINE = VersionedCollapsingMergeTree(s, v) ORDER BY k DESC");
    CHECK(key_text(table->sorting_key) == "k DESC, v");
    CHECK(key_text(table->primary_key) == "k DESC");
}

TEST_CASE("the old engine syntax gives keys and granularity") {
    const auto table = bind_table("CREATE TABLE t (d Date, u UInt32, s Int8) "
                                  "ENGINE = CollapsingMergeTree(d, intHash32(u), (d, intHash32(u)), 256, s)");
    CHECK(table->old_syntax);
    CHECK(key_text(table->partition_key) == "toYYYYMM(d)");
    CHECK(key_text(table->sorting_key) == "d, intHash32(u)");
    CHECK(table->sampling_key != nullptr);
    CHECK(table->engine.sign == "s");
    CHECK(table->settings.index_granularity == 256);
}

TEST_CASE("a partition key keeps the narrow result of a signed remainder") {
    CHECK(bind_table("CREATE TABLE t (k Int32) PARTITION BY k % 200 ORDER BY k")->partition_key.types()[0]->name ==
          "Int8");
}

TEST_CASE("projections name and type their columns as ClickHouse stores them") {
    const auto table =
        bind_table("CREATE TABLE t (k UInt32, s String, m UInt8 MATERIALIZED 1, al UInt64 ALIAS k + 1) ORDER BY k");
    const struct {
        std::string query, columns, key;
    } cases[] = {
        {"SELECT * ORDER BY s", "k UInt32; s String", "s"},
        {"SELECT k + 1 AS z, s ORDER BY z", "k UInt32; s String", "plus(k, 1)"},
        {"SELECT _part_offset ORDER BY lower(s)", "s String; _parent_part_offset UInt64", "lower(s)"},
        {"SELECT al, COUNT(*), sum(1), avg(k) + 1 GROUP BY al, 'a'",
         "plus(k, 1) UInt64; count() AggregateFunction(count); avg(k) AggregateFunction(avg, UInt32)", "plus(k, 1)"},
        {"SELECT count(DISTINCT s), median(k), SUM(m) AS m",
         "uniqExact(s) AggregateFunction(uniqExact, String); median(k) AggregateFunction(quantile, UInt32); "
         "sum(m) AggregateFunction(sum, UInt8)",
         ""},
    };
    for (const auto& c : cases) {
        CAPTURE(c.query);
        const ProjectionDefinition projection = bind_projection(*table, parse_projection("p (" + c.query + ")"));
        CHECK(stored_columns(*projection.table) == c.columns);
        CHECK(key_text(projection.table->sorting_key) == c.key);
    }
}

TEST_CASE("implicit minmax indexes go to plain columns that have none") {
    const auto table =
        bind_table("CREATE TABLE t (k UInt32, m UInt8, n Nullable(Int8), s String, al ALIAS k + 1, same ALIAS k, "
                   "INDEX x m TYPE minmax) ORDER BY k",
                   {.settings = {{"add_minmax_index_for_numeric_columns", "1"}}});
    std::vector<std::string> names;
    for (const SkipIndexDefinition& index : table->indexes)
        names.push_back(index.name);
    CHECK(join(names) == "x, auto_minmax_index_k, auto_minmax_index_al");
}

TEST_CASE("an unknown function or type is named only when its values are needed") {
    const auto table = bind_table("CREATE TABLE t (k UInt8, a String DEFAULT dictGet(db.names, 'x', k), b Shape, "
                                  "PROJECTION p (SELECT mystery(k), count() GROUP BY mystery(k))) ORDER BY secret(k)");
    CHECK_THROWS_WITH_AS((void)table->sorting_key.types(), doctest::Contains("secret"), Error);
    CHECK_THROWS_WITH_AS(type_of(*table->find_column("a")->default_expression), doctest::Contains("dictGet"), Error);
    CHECK(table->find_column("b")->obstacle->cause.find("Shape") != std::string::npos);
    const ProjectionDefinition& projection = table->projections[0];
    CHECK(projection.obstacle->cause.find("mystery") != std::string::npos);
    CHECK(projection_table(projection, {{"mystery(k)", parse_type("Date")}})->sorting_key.types()[0]->name == "Date");
}

TEST_CASE("a definition that ClickHouse would reject is an error that says why") {
    const struct {
        std::string rest, cause;
    } cases[] = {
        {"(k UInt8, k String) ORDER BY k", "declared twice"},
        {"(k UInt8) ORDER BY j", "ORDER BY"},
        {"(k UInt8, j UInt8) PRIMARY KEY j ORDER BY (k, j)", "not a prefix"},
        {"(k UInt8) ENGINE = ReplacingMergeTree(v) ORDER BY k", "not a stored column"},
        {"(k UInt8) ENGINE = Log", "MergeTree family"},
        {"(k UInt8, PROJECTION p (SELECT j ORDER BY k)) ORDER BY k", "unknown column j"},
    };
    for (const auto& c : cases) {
        CAPTURE(c.rest);
        CHECK(failure_of("CREATE TABLE t " + c.rest).cause.find(c.cause) != std::string::npos);
    }
}

TEST_CASE("sizes count in thousands, or in 1024s with an i") {
    CHECK(parse_size("18446744073709551615") == UINT64_MAX);
    CHECK(parse_size("10M") == 10'000'000);
    CHECK(parse_size("64MiB") == 64 << 20);
    CHECK(parse_size("1.5 kib") == 1536);
    for (const char* wrong : {"", "M", "-1", "1X", "nan", "1e30", "5MM"})
        CHECK_FALSE(parse_size(wrong));
}
