// A byte that says what follows, then a table definition, a query or a projection.

#include "lib/index/key_condition.h"
#include "lib/query/query.h"
#include "lib/sql/parser.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    static const TableDefinitionPtr table = bind_table(
        "CREATE TABLE t (k UInt32, u UInt64, v Decimal(9, 2), s String, c LowCardinality(String), d DateTime, "
        "e Enum8('a' = 1), n Nullable(Int8), a Array(Float64), m Map(String, String)) ORDER BY (k, toDate(d))");
    switch (take_byte(input)) {
    case 'q':
        for (const ScriptStatement& statement : split_script(input)) {
            const Query query = bind_query(parse_select(statement), *table);
            const Filter filter(query.conjuncts, query.scope);
            require(KeyCondition(filter, table->primary_key.expressions).key().size() == 2);
        }
        break;
    case 'p': bind_projection(*table, parse_projection(input)); break;
    default: bind_table(input);
    }
}
