#include "lib/expr/value_text.h"
#include "lib/rows/combine/row_combiner.h"

#include <doctest/doctest.h>

#include <numeric>

namespace parts {
namespace {

/// The one row that the group gives, when it comes in pieces of `piece` rows.
std::string combined(const std::string& sql, const std::vector<std::vector<std::string>>& rows, size_t piece) {
    const TableDefinitionPtr table = bind_table(sql);
    Block block{.rows = rows.size()};
    for (size_t i = 0; i < table->columns.size(); ++i) {
        Column values(table->columns[i].type);
        for (const std::vector<std::string>& row : rows)
            values.append(*evaluate(*cast_expr(bind_expression(row[i], {}), values.type, {}), {.rows = 1}));
        block.add(table->columns[i].name, std::move(values));
    }
    std::vector<uint32_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    const RowCombiner combiner(*table, table->engine.kind, block.names);
    const std::unique_ptr<Combination> group = combiner.open_group();
    for (size_t at = 0; at < order.size(); at += piece)
        group->add(block, std::span(order).subspan(at, std::min(piece, order.size() - at)));
    const Block result = group->finish();
    std::string text;
    for (size_t i = 0; result.rows != 0 && i < result.columns.size(); ++i)
        text += (i == 0 ? "" : " ") + format_value(*result.columns[i], 0, TextStyle::quoted);
    return text;
}

} // namespace

TEST_CASE("a group gives the server's row however it is cut into pieces") {
    for (const size_t piece : {1, 2, 3}) {
        CAPTURE(piece);
        CHECK(combined("CREATE TABLE t (k UInt8, s String, n Float32, aMap Nested(k UInt8, v Float32), "
                       "bMap Nested(k UInt8, kID UInt8, v Float32)) ENGINE = SummingMergeTree ORDER BY k",
                       {{"1", "'a'", "16777216", "[1]", "[16777216]", "[1]", "[1]", "[16777216]"},
                        {"1", "'b'", "1", "[1]", "[1]", "[1]", "[1]", "[1]"},
                        {"1", "'c'", "1", "[1]", "[1]", "[1]", "[1]", "[1]"}},
                       piece) == "1 'a' 16777216 [1] [16777218] [1] [1] [16777216]");
        CHECK(combined("CREATE TABLE t (k UInt8, n Int8) ENGINE = SummingMergeTree ORDER BY k",
                       {{"1", "2"}, {"1", "-1"}, {"1", "-1"}}, piece)
                  .empty());
        CHECK(combined("CREATE TABLE t (k UInt8, n Nullable(Int8), least SimpleAggregateFunction(min, Nullable(Int8)), "
                       "every SimpleAggregateFunction(groupArrayArray, Array(UInt8))) "
                       "ENGINE = CoalescingMergeTree ORDER BY k",
                       {{"1", "5", "NULL", "[1]"}, {"1", "6", "3", "[2]"}, {"1", "NULL", "4", "[3]"}},
                       piece) == "1 6 3 [1,2,3]");
    }
}

} // namespace parts
