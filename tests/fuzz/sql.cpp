// A byte that says what follows, then a table definition, a query or a projection.

#include "lib/sql/parser.h"
#include "lib/table/definition.h"
#include "tests/fuzz/target.h"

void parts::fuzz(std::string_view input) {
    static const TableDefinitionPtr table =
        bind_table("CREATE TABLE t (k UInt32, s String, d DateTime, n Nullable(Int8), a Array(Float64)) ORDER BY k");
    switch (take_byte(input)) {
    case 'q':
        for (const ScriptStatement& statement : split_script(input)) {
            if (const Select query = parse_select(statement); query.where)
                bind_expression(*query.where, table->scope());
        }
        break;
    case 'p': bind_projection(*table, parse_projection(input)); break;
    default: bind_table(input);
    }
}
