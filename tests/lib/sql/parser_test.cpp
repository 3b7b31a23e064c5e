#include "formats/base/error.h"
#include "lib/sql/parser.h"
#include "lib/sql/query_text.h"

#include <doctest/doctest.h>
#include <functional>

namespace parts {
namespace {

Error parse_failure(const std::function<void()>& parse) {
    try {
        parse();
    } catch (const Error& error) {
        return error;
    }
    FAIL("the text parsed");
    return {};
}

TEST_CASE("operators and special syntax become ClickHouse's functions") {
    const std::pair<std::string, std::string> cases[] = {
        {"a + b * -c", "plus(a, multiply(b, negate(c)))"},
        {"a - b - 1", "minus(minus(a, b), 1)"},
        {"NOT a = 1 and b OR c", "or(and(not(equals(a, 1)), b), c)"},
        {"a AND b AND (c AND d)", "and(a, b, and(c, d))"},
        {"a BETWEEN 1 AND 2 AND b", "and(and(greaterOrEquals(a, 1), lessOrEquals(a, 2)), b)"},
        {"a NOT IN (1, 'x')", "notIn(a, (1, 'x'))"},
        {"t.1.2 + m['k']", "plus(tupleElement(tupleElement(t, 1), 2), arrayElement(m, 'k'))"},
        {"d + INTERVAL 2 day", "plus(d, toIntervalDay(2))"},
        {"interval > 5", "greater(interval, 5)"},
        {"CASE WHEN a THEN 1 END", "multiIf(a, 1, NULL)"},
        {"cast(a as Decimal(9,2))", "CAST(a, 'Decimal(9, 2)')"},
        {"0.1::Decimal32(1)", "CAST('0.1', 'Decimal32(1)')"},
        {"COUNT(*) + SUM(x) FILTER (WHERE p)", "plus(count(), sumIf(x, p))"},
        {"quantile(0.90)(k)", "quantile(0.9)(k)"},
        {"arrayMap((x, y) -> x || y, a, b)", "arrayMap(lambda(tuple(x, y), concat(x, y)), a, b)"},
        {"EXTRACT(YEAR FROM d) IS NOT NULL", "isNotNull(toYear(d))"},
        {"0xFF + 1_000 + 1e3", "plus(plus(255, 1000), 1000.)"},
    };
    for (const auto& [written, canonical] : cases)
        CHECK(canonical_text(*parse_expression(written)) == canonical);
}

TEST_CASE("expressions are formatted as SHOW CREATE spells them") {
    const std::pair<std::string, std::string> cases[] = {
        {"d+interval 1 day", "d + toIntervalDay(1)"},
        {"a=1 and b in ('x')", "(a = 1) AND (b IN ('x'))"},
        {"`a b`*2+1", "(`a b` * 2) + 1"},
    };
    for (const auto& [written, formatted] : cases)
        CHECK(formatted_text(*parse_expression(written)) == formatted);
}

TEST_CASE("a definition reads the same however it was saved") {
    const std::string forms[] = {
        "CREATE TABLE d.t\n(\n    `k` UInt32,\n    `s` String DEFAULT 'x'\n)\nENGINE = MergeTree\nORDER BY k\n",
        "CREATE TABLE d.t\\n(\\n    `k` UInt32,\\n    `s` String DEFAULT \\'x\\'\\n)\\nENGINE = MergeTree\\nORDER BY "
        "k\n",
        "\xEF\xBB\xBF-- it's mine\r\nuse d;\r\ncreate table if not exists d.t on cluster '{c}' /* ; */ (\r\n"
        "k UInt32 primary key, s String default 'x',) engine MergeTree() order by (k);\r\n",
    };
    for (const std::string& form : forms) {
        const CreateTable table = parse_create_table(form);
        CHECK(table.name == "t");
        REQUIRE(table.columns.size() == 2);
        CHECK(table.columns[1].default_expression->text == "x");
        CHECK(table.order_by.value_or(std::vector<OrderItem>{}).size() == 1);
    }
}

TEST_CASE("every clause of a definition is kept") {
    const CreateTable table = parse_create_table(
        "ATTACH TABLE _ UUID 'u' (index UInt8 NOT NULL CODEC(Delta,ZSTD(1)) TTL d, d Date, "
        "INDEX i (d, index) TYPE set(3) GRANULARITY 2, PROJECTION p INDEX d TYPE basic, CONSTRAINT c CHECK d > 0) "
        "ENGINE = MergeTree ORDER BY ((index + 1) * 2, d DESC) "
        "TTL d GROUP BY index SET d = max(d), x = 1, d TO DISK 'cold', d WHERE index = 1 SETTINGS a = true");
    CHECK(table.columns[0].codec == "Delta, ZSTD(1)");
    CHECK(table.indexes.at(0).expressions.size() == 2);
    CHECK(table.projections.at(0).query.columns.at(0)->text == "_part_offset");
    CHECK(table.order_by.value_or(std::vector<OrderItem>{}).at(1).descending);
    REQUIRE(table.ttl.size() == 3);
    CHECK(table.ttl[0].assignments.size() == 2);
    CHECK(table.ttl[1].destination == "cold");
    CHECK(table.settings.at(0).value == "1");
}

TEST_CASE("an error gives its line and column in the script") {
    std::vector<ScriptComment> comments;
    const auto script = split_script("SELECT 1;\n-- expect: p\n  SELECT 'é' FROM t WHERE ;", &comments);
    CHECK(comments.at(0).statement == 1);
    CHECK(parse_failure([&] {
              parse_select(script.at(1));
          }).cause.starts_with("line 3, column 27: expected an expression"));
    CHECK(parse_failure([] { parse_expression("a = 'open"); }).cause.starts_with("line 1, column 5"));
}

TEST_CASE("a comment ends at any kind of line end") {
    CHECK(split_script("SELECT 1;\r-- two\rSELECT 2;\r\n-- three\r\nSELECT 3").size() == 3);
}

TEST_CASE("depth is limited, in brackets and in chains, and length is not") {
    std::string chain = "1";
    std::string disjunction = "a";
    for (int i = 0; i < 5000; ++i) {
        chain += " + a";
        disjunction += " OR a";
    }
    for (const std::string& deep : {chain, std::string(5000, '(')})
        CHECK(parse_failure([&] { parse_expression(deep); }).cause.find("deeper than 1000") != std::string::npos);
    CHECK(parse_expression(disjunction)->arguments.size() == 5001);
}

TEST_CASE("joins take their words in any order, and INTERSECT binds tighter than UNION") {
    const Select joined = parse_select("SELECT 1 FROM a x FINAL ANY LEFT OUTER JOIN d.b USING k, c ARRAY JOIN y, z");
    REQUIRE(joined.joins.size() == 1);
    CHECK(joined.joins[0].kind == JoinKind::left);
    CHECK(joined.joins[0].strictness == JoinStrictness::any);
    CHECK(joined.joins[0].using_columns.size() == 2);
    const Select united = parse_select("SELECT 1 UNION ALL SELECT 2 INTERSECT SELECT 3 UNION ALL SELECT 4");
    REQUIRE(united.branches.size() == 3);
    CHECK(united.branches[1]->operation == SetOperation::intersect);
}

TEST_CASE("a parameter's value stays text, and a shape ignores literals but not time buckets") {
    CHECK(with_parameters("SELECT '{a:String}', {a:String}, {n: UInt8}", {{"a", "it's\\"}, {"n", "1"}}) ==
          "SELECT '{a:String}', 'it\\'s\\\\', CAST('1', 'UInt8')");
    CHECK(query_shape("SELECT a WHERE b IN (1, 2) -- x") == query_shape("SELECT  a WHERE b IN ('c');"));
    CHECK(query_shape("f(a, INTERVAL 1 DAY)") != query_shape("f(a, INTERVAL 2 DAY)"));
}

} // namespace
} // namespace parts
