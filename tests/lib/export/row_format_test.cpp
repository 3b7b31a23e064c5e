#include "lib/export/row_format.h"

#include "lib/expr/expression.h"
#include "lib/scan/request.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

std::string formatted_row(const std::string& sql, RowFormat format) {
    const ExprContext context{.timezone = "UTC"};
    Block block{.rows = 1};
    block.add("v", bind_expression(sql, scope_of({}, context))->value);
    return std::string(view(format_rows(block, format, context)));
}

} // namespace

TEST_CASE("values are printed as ClickHouse prints them") {
    const struct {
        std::string sql, tsv, csv, json;
    } cases[] = {
        {"1e21", "1e21", "1e21", "1e21"},
        {"nan", "nan", "nan", "null"},
        {"toDecimal64('-0.050', 3)", "-0.05", "-0.05", "-0.05"},
        {"NULL", "\\N", "\\N", "null"},
        {R"('a''"/')", R"(a\'"/)", R"("a'""/")", R"("a'\"\/")"},
        {"toDate(1)", "1970-01-02", R"("1970-01-02")", R"("1970-01-02")"},
        {"(1, ('a', NULL))", "(1,('a',NULL))", R"(1,"a",\N)", R"([1,["a",null]])"},
        {"map(1, 'a')", "{1:'a'}", R"("{1:'a'}")", R"({"1":"a"})"},
        {"toIPv6('1:0:2:0:0:3:0:0')", "1:0:2::3:0:0", R"("1:0:2::3:0:0")", R"("1:0:2::3:0:0")"},
    };
    for (const auto& each : cases) {
        CAPTURE(each.sql);
        CHECK(formatted_row(each.sql, RowFormat::tsv) == each.tsv + "\n");
        CHECK(formatted_row(each.sql, RowFormat::csv) == each.csv + "\n");
        CHECK(formatted_row(each.sql, RowFormat::jsonl) == "{\"v\":" + each.json + "}\n");
    }
}

TEST_CASE("a Native block has counts, then each column's name, type and values") {
    CHECK(formatted_row("'hi'", RowFormat::native) == "\1\1\1v\6String\2hi");
}

TEST_CASE("column names are split at commas outside backquotes") {
    CHECK(parse_column_names("a, `b,c`,höhe in m") == std::vector<std::string>{"a", "b,c", "höhe in m"});
}
