#include "lib/wording/wording.h"
#include "tests/lib/one_table_catalog.h"

#include <doctest/doctest.h>

#include <set>

namespace parts {
namespace {

/// For each read of the table, the columns that its filter tests.
std::multiset<std::string> filtered_columns(const std::string& sql) {
    OneTableCatalog catalog;
    std::multiset<std::string> reads;
    for (const QueryRead& read : catalog.bind(sql).reads) {
        std::set<std::string> names;
        for (const ExprPtr& conjunct : read.query.conjuncts)
            for (const NameAndType& column : required_columns(*conjunct))
                names.insert(column.name);
        reads.insert(join(std::vector(names.begin(), names.end())));
    }
    return reads;
}

} // namespace

TEST_CASE("a filter reaches a read wherever that cannot change the result") {
    const struct {
        std::string sql;
        std::multiset<std::string> reads;
    } cases[] = {
        {"SELECT city AS c FROM t WHERE c = 'Oslo'", {"city"}},
        {"SELECT id FROM slow WHERE city = 'Oslo'", {"city, ms"}},
        {"SELECT * FROM (SELECT city FROM t LIMIT 5) WHERE city = 'Oslo'", {""}},
        {"SELECT city FROM t GROUP BY city HAVING city = 'Oslo' AND max(ms) > 5", {"city"}},
        {"SELECT id FROM t WHERE ms = 1 UNION ALL SELECT id FROM t WHERE url = 'a'", {"ms", "url"}},
        {"SELECT a.id FROM t AS a JOIN t AS b ON a.id = b.id WHERE a.ms = 1 AND b.url = 'a'", {"ms", "url"}},
        {"SELECT a.id FROM t AS a LEFT JOIN t AS b ON a.id = b.id WHERE a.ms = 1 AND b.url = ''", {"ms", ""}},
    };
    for (const auto& c : cases) {
        CAPTURE(c.sql);
        CHECK(filtered_columns(c.sql) == c.reads);
    }
}

TEST_CASE("a read takes only the columns that the result depends on") {
    OneTableCatalog catalog;
    CHECK(catalog.bind("SELECT city FROM (SELECT * FROM t)").reads.at(0).query.columns ==
          std::vector<std::string>{"city"});
    CHECK_THROWS_AS(catalog.bind("SELECT url FROM slow"), Error);
}

} // namespace parts
