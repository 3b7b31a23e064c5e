// A byte that says what follows, then table definitions with their migrations, queries or a projection.

#include "lib/index/key_condition.h"
#include "lib/query/statement.h"
#include "lib/sql/parser.h"
#include "tests/fuzz/target.h"

namespace parts {
namespace {

const TableDefinitionPtr& fuzzed_table() {
    static const TableDefinitionPtr table = bind_table(
        "CREATE TABLE t (k UInt32, u UInt64, v Decimal(9, 2), s String, c LowCardinality(String), d DateTime, "
        "e Enum8('a' = 1), n Nullable(Int8), a Array(Float64), m Map(String, String)) ORDER BY (k, toDate(d))");
    return table;
}

/// One table, which has no rows.
struct EmptyCatalog final : QueryCatalog {
    NamedSource resolve(const std::string& /*database*/, const std::string& name) override {
        return name == "t" ? NamedSource{fuzzed_table(), true} : NamedSource{};
    }
    void scan(const TableDefinition&, const Query&, const std::vector<std::string>&, const RowSink&) override {}
};

} // namespace

void fuzz(std::string_view input) {
    EmptyCatalog catalog;
    switch (take_byte(input)) {
    case 'q':
        for (const ScriptStatement& statement : split_script(input)) {
            for (const QueryRead& read : bind_statement(parse_select(statement), catalog, {}).reads) {
                const Filter filter = read.query.filter();
                require(KeyCondition(filter, read.table->primary_key.expressions).key().size() == 2);
            }
        }
        break;
    case 'p': bind_projection(*fuzzed_table(), parse_projection(input)); break;
    default: bind_table(input);
    }
}

} // namespace parts
