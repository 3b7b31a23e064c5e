#include "lib/expr/expression.h"

#include "formats/base/error.h"
#include "lib/expr/cast.h"
#include "lib/expr/value_text.h"

#include <doctest/doctest.h>

#include <fstream>
#include <set>

using namespace parts;

namespace {

Scope sample_scope() {
    return scope_of({{"n", parse_type("Int32")},
                     {"u", parse_type("UInt8")},
                     {"s", parse_type("LowCardinality(Nullable(String))")},
                     {"ts", parse_type("DateTime('Europe/Berlin')")},
                     {"list", parse_type("Array(UInt8)")}},
                    {.timezone = "UTC", .now = 1700000000});
}

Column column_of(std::string_view type, std::string_view items) {
    return parse_value(items, array_type(parse_type(type)), {.timezone = "UTC"}).children.front();
}

std::string text_of(const Column& column) {
    std::string text;
    for (size_t row = 0; row < column.size(); ++row)
        text += (row == 0 ? "" : " ") + format_value(column, row);
    return text;
}

template <class Action>
Error failure_of(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    FAIL("no Error was thrown");
    return {};
}

} // namespace

TEST_CASE("result types are ClickHouse's") {
    const std::pair<std::string, std::string> cases[] = {
        {"n + u", "Int64"},
        {"n % 200", "Int16"},
        {"lower(s)", "LowCardinality(Nullable(String))"},
        {"concat(s, toString(n))", "Nullable(String)"},
        {"ifNull(s, 'x')", "LowCardinality(String)"},
        {"toStartOfHour(ts)", "DateTime('Europe/Berlin')"},
        {"arrayMap(x -> x - n, list)", "Array(Int64)"},
        {"n + NULL", "Nullable(Nothing)"},
    };
    for (const auto& each : cases) {
        CAPTURE(each.first);
        CHECK(bind_expression(each.first, sample_scope())->type->name == each.second);
    }
}

TEST_CASE("constants fold, and the clock is the context's") {
    const ExprPtr yesterday = bind_expression("now() - INTERVAL 1 DAY", sample_scope());
    REQUIRE(yesterday->kind == ExprKind::constant);
    CHECK(format_value(*yesterday->value, 0, TextStyle::plain, {.timezone = "UTC"}) == "2023-11-13 22:13:20");
    CHECK_FALSE(yesterday->deterministic);
    CHECK(bind_expression("LCASE(s)", sample_scope())->name == bind_expression("lower(s)", sample_scope())->name);
}

TEST_CASE("a lambda's parameters are not input columns") {
    const auto columns = required_columns(*bind_expression("arrayMap(n -> n + u, list)[n]", sample_scope()));
    REQUIRE(columns.size() == 3);
    CHECK(columns[0].name == "u");
    CHECK(columns[1].name == "list");
    CHECK(columns[2].name == "n");
}

TEST_CASE("what cannot be bound is named") {
    const Error function = failure_of([] { bind_expression("1 + dictGet(n)", sample_scope()); });
    CHECK(function.kind == ErrorKind::refused);
    CHECK(function.cause.find("dictGet") != std::string::npos);
    const Error column = failure_of([] { bind_expression("missing + 1", sample_scope()); });
    CHECK(column.kind == ErrorKind::usage);
    CHECK(column.cause.find("missing") != std::string::npos);

    Scope lenient = sample_scope();
    lenient.allow_opaque = true;
    const ExprPtr opaque = bind_expression("1 + dictGet(n)", lenient);
    CHECK(opaque->kind == ExprKind::opaque);
    CHECK(required_columns(*opaque).size() == 1);
    CHECK(failure_of([&] { evaluate(*opaque, Block{.rows = 1}); }).cause.find("dictGet") != std::string::npos);
}

TEST_CASE("a branch fails only in the rows that take it") {
    Block block{.rows = 3};
    block.add("n", column_of("Int32", "[0, 5, -20]"));
    CHECK(evaluate(*bind_expression("n", sample_scope()), block) == block.columns[0]);
    CHECK(text_of(*evaluate(*bind_expression("if(n = 0, -1, intDiv(100, n))", sample_scope()), block)) == "-1 20 -5");
    CHECK(failure_of([&] {
              evaluate(*bind_expression("if(n < 9, intDiv(100, n), 0)", sample_scope()), block);
          }).cause == "division by zero");
}

TEST_CASE("monotonicity depends on the range") {
    const struct {
        std::string call, type, ends;
        bool monotonic, increasing;
    } cases[] = {
        {"abs(n)", "Int32", "[-9, -2]", true, false},
        {"abs(n)", "Int32", "[-9, 2]", false, true},
        {"7 - n", "Int32", "[-9, 2]", true, false},
        {"toUInt8(n)", "Int32", "[256, 511]", true, true},
        {"toUInt8(n)", "Int32", "[200, 300]", false, true},
        {"toString(n)", "Int32", "[9, 10]", false, true},
        {"n % 7", "Int32", "[1, 2]", false, true},
        {"toMonth(ts)", "DateTime('Europe/Berlin')", "['2024-01-01 00:00:00', '2024-12-31 23:59:59']", true, true},
        {"toMonth(ts)", "DateTime('Europe/Berlin')", "['2024-12-31 23:59:59', '2025-01-01 00:00:00']", false, true},
    };
    for (const auto& each : cases) {
        CAPTURE(each.call);
        CAPTURE(each.ends);
        const Column ends = column_of(each.type, each.ends);
        const Monotonicity found = monotonicity(*bind_expression(each.call, sample_scope()), {&ends, 0}, {&ends, 1});
        CHECK(found.monotonic == each.monotonic);
        CHECK((!found.monotonic || found.increasing == each.increasing));
    }
    CHECK(monotonicity(*bind_expression("toYYYYMM(ts)", sample_scope())).always);
}

TEST_CASE("IN keeps only the members that fit") {
    const ExprPtr list = bind_expression("(1, 300, -1, 2.0, 2.5, NULL, '7')", sample_scope());
    CHECK(text_of(set_members(*list->value, parse_type("UInt8"), {})) == "1 2 7");
}

TEST_CASE("text that ClickHouse may read in another way is refused") {
    const TypePtr type = parse_type("DateTime('UTC')");
    CHECK(failure_of([&] { parse_value("3 May 2024", type); }).kind == ErrorKind::refused);
    CHECK(failure_of([&] { parse_value("never", type); }).kind == ErrorKind::usage);
}

TEST_CASE("one value cannot exhaust memory") {
    for (const char* sql : {"repeat('ab', 1000000000000)", "range(1000000000000)", "leftPad('a', 1000000000000)"})
        CHECK(failure_of([&] { bind_expression(sql, sample_scope()); }).kind == ErrorKind::refused);
}

TEST_CASE("the manual lists every function") {
    std::ifstream page(PARTS_TESTDATA "/../man/parts-functions.7.md");
    std::set<std::string> words;
    for (std::string word; page >> word;)
        words.insert(word.substr(0, word.find_first_of(",.")));
    for (const std::string& name : function_names()) {
        CAPTURE(name);
        CHECK((words.contains(name) || words.contains(name.substr(0, name.rfind("Or")))));
    }
}
