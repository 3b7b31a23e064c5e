#include "lib/expr/value_text.h"
#include "lib/rows/source/part_rows.h"
#include "lib/wording/wording.h"
#include "tests/lib/sample_table.h"

#include <doctest/doctest.h>

using namespace parts;

namespace {

std::string column_text(const Part& part, const TableDefinition* table, const std::string& name,
                        DeletedRows deleted = DeletedRows::keep) {
    PartRows rows(part, table, {name}, deleted);
    const Block block = rows.read(part.rows);
    rows.verify_end();
    std::vector<std::string> values;
    for (size_t row = 0; row < block.rows; ++row)
        values.push_back(format_value(*block.columns[0], row, TextStyle::quoted));
    return join(values, " ");
}

} // namespace

TEST_CASE("a part is read under the table's current definition") {
    const SampleTable orders("orders");
    const struct {
        std::string column, values;
    } cases[] = {
        {"id", "1 2 3"},
        {"code", "10 20 30"},
        {"label", "'new10' 'new20' 'new30'"},
        {"note", "NULL NULL NULL"},
        {"items.count", "[0,0] [] [0]"},
        {"_row_exists", "1 0 1"},
        {"_block_number", "1 1 1"},
        {"_part_offset", "0 1 2"},
    };
    for (const auto& c : cases) {
        CAPTURE(c.column);
        CHECK(column_text(orders.parts[0], orders.definition.get(), c.column) == c.values);
    }
}

TEST_CASE("deleted rows are dropped on request, and the others keep their offsets") {
    const SampleTable orders("orders");
    CHECK(column_text(orders.parts[0], nullptr, "_part_offset", DeletedRows::drop) == "0 2");
}

TEST_CASE("a stored column is cast to the declared type") {
    const auto table = bind_table("CREATE TABLE t (id Nullable(String)) ORDER BY tuple()");
    CHECK(column_text(SampleTable("cities").parts[0], table.get(), "id") == "'10' '30'");
}

TEST_CASE("defaults that need each other are refused") {
    const auto table = bind_table("CREATE TABLE t (id UInt32, a UInt8 DEFAULT b, b UInt8 DEFAULT a) ORDER BY id");
    CHECK_THROWS_WITH_AS(column_text(SampleTable("cities").parts[0], table.get(), "a"), doctest::Contains("circle"),
                         Error);
}

TEST_CASE("a seek moves stored and derived columns alike") {
    const SampleTable visits("visits");
    const Part& part = visits.parts[0];
    const Block whole = PartRows(part, nullptr, {"ms"}).read(part.rows);
    PartRows rows(part, nullptr, {"ms", "_part_offset"});
    rows.seek(3);
    const Block block = rows.read(1);
    CHECK(block.columns[1]->values<uint64_t>()[0] == 3 * 128);
    CHECK(compare_rows(*block.columns[0], 0, *whole.columns[0], 3 * 128) == 0);
}
