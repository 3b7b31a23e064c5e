#include "formats/base/error.h"
#include "lib/sql/alter.h"
#include "lib/sql/parser.h"

#include <doctest/doctest.h>

namespace parts {
namespace {

std::string column_summary(const CreateTable& table) {
    std::string text;
    for (const ColumnClause& column : table.columns) {
        text += column.name + ' ' + column.type;
        text += (column.default_expression ? " = " + formatted_text(*column.default_expression) : "") + "; ";
    }
    return text;
}

TEST_CASE("a mutation's commands parse with and without parentheses") {
    const auto commands = parse_alter_commands("(UPDATE a = 1, n.b = a + 1 IN PARTITION ID '7' WHERE k > 2), "
                                               "DELETE IN PARTITION (1, 2) WHERE k = 0, (RENAME COLUMN v TO w), "
                                               "MATERIALIZE STATISTICS a, b, APPLY DELETED MASK");
    REQUIRE(commands.size() == 5);
    CHECK(commands[0].assignments.at(1).column == "n.b");
    CHECK(commands[0].partition->id == "7");
    CHECK(formatted_text(*commands[1].partition->value) == "(1, 2)");
    CHECK(commands[2].text == "RENAME COLUMN v TO w");
    CHECK(commands[3].names == std::vector<std::string>{"a", "b"});
    CHECK(commands[4].kind == AlterKind::apply_deleted_mask);
    CHECK_THROWS_AS(parse_alter_commands("POLISH COLUMN a"), Error);
}

TEST_CASE("migrations apply in order") {
    const CreateTable table = parse_create_table(R"(
        CREATE TABLE old (k UInt32, a UInt8, b UInt8 DEFAULT a + 1, n Nested(x UInt8, y String)) ENGINE = MergeTree ORDER BY k;
        CREATE TABLE t AS old; DROP TABLE old;
        CREATE TABLE IF NOT EXISTS t (other UInt8) ENGINE = MergeTree ORDER BY other;
        ALTER TABLE t ON CLUSTER '{c}' RENAME COLUMN a TO c, MODIFY COLUMN b UInt16 FIRST, DROP COLUMN n.x;
        ALTER TABLE t ADD COLUMN IF NOT EXISTS z Date AFTER k, MODIFY ORDER BY (k, z), MODIFY SETTING a = 1, b = 2,
            MODIFY TTL z + 1, ADD INDEX i c TYPE set(3) GRANULARITY 2, DROP PARTITION 5 SETTINGS alter_sync = 2;
        CREATE INDEX j ON t (b) TYPE minmax; DROP INDEX i ON t; RENAME TABLE t TO u)");
    CHECK(table.name == "u");
    CHECK(column_summary(table) == "b UInt16 = c + 1; k UInt32; z Date; c UInt8; n.y Array(String); ");
    CHECK(table.primary_key->size() == 1);
    CHECK(table.order_by->size() == 2);
    CHECK(table.settings.size() == 2);
    CHECK(table.ttl.size() == 1);
    REQUIRE(table.indexes.size() == 1);
    CHECK(table.indexes[0].name == "j");
}

TEST_CASE("an ALTER that cannot be followed spoils only its own table") {
    const auto tables = parse_create_tables("CREATE TABLE a (k UInt8) ENGINE = MergeTree ORDER BY k;"
                                            "CREATE TABLE b AS a; ALTER TABLE a DROP COLUMN missing");
    REQUIRE(tables.size() == 2);
    CHECK(tables[0].fault != nullptr);
    CHECK(tables[1].fault == nullptr);
}

} // namespace
} // namespace parts
