#include "lib/expr/value_text.h"
#include "lib/rewrite/conversion.h"

#include <doctest/doctest.h>

namespace parts {
namespace {

/// What the row (k = 300, v = 7) becomes in a table with these columns.
std::string converted_row(const std::string& columns, const RewriteOptions& options = {}) {
    const TableDefinitionPtr source = bind_table("CREATE TABLE a (k UInt32, v UInt32) ENGINE = MergeTree ORDER BY k");
    const TableDefinitionPtr target = bind_table("CREATE TABLE b (" + columns + ") ENGINE = MergeTree ORDER BY k");
    std::vector<std::string> notices;
    Conversion conversion(*source, *target, options, notices);
    std::vector<NameAndType> inputs;
    Block row;
    for (const NamedSql& input : conversion.inputs()) {
        inputs.push_back({input.name, simple_type(TypeId::UInt32)});
        row.add(input.name, parse_value(input.sql.find('k') != std::string::npos ? "300" : "7", inputs.back().type));
    }
    conversion.bind(inputs);
    const Block result = conversion.convert(std::move(row));
    std::string text;
    for (const ColumnPtr& column : result.columns)
        text += std::string(column_texts(*column, TextStyle::plain, {}).bytes_at(0)) + ";";
    return text;
}

} // namespace

TEST_CASE("columns are matched by name, and new ones follow from their expressions") {
    CHECK(converted_row("v UInt64, k UInt16") == "7;300;");
    CHECK(
        converted_row("k UInt32, v UInt32, later UInt64 DEFAULT sum + 1, sum UInt64 MATERIALIZED k + v, none UInt8") ==
        "300;7;308;307;0;");
}

TEST_CASE("a conversion refuses to lose a column or a value, and to break a constraint") {
    CHECK_THROWS_WITH(converted_row("k UInt32"), doctest::Contains("would be lost"));
    CHECK_THROWS_WITH(converted_row("k UInt8, v UInt32"), doctest::Contains("300"));
    CHECK_THROWS_WITH(converted_row("k UInt32, v UInt32, CONSTRAINT small CHECK v < 5"), doctest::Contains("small"));
    RewriteOptions dropping;
    dropping.dropped_columns = {"v"};
    CHECK(converted_row("k UInt32", dropping) == "300;");
}

} // namespace parts
