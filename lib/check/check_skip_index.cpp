#include "formats/base/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/index/skip_index.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

void verify_skip_index(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index) try {
    const auto verifier = SkipIndex::bind(index)->open_verifier(part);
    for (PartRows rows(part, &table, names_of(index.key.columns)); rows.rows_left() != 0;)
        verifier->add(rows.read(8192));
    verifier->finish();
} catch (const Error& error) {
    throw explained_index_error(error, part, index);
}

} // namespace

bool stores_as_declared(const Part& part, const std::vector<NameAndType>& columns) {
    return std::ranges::all_of(columns, [&](const NameAndType& column) {
        const auto position = part.columns->find(column.name);
        return position ? (*part.columns)[*position].type->name == column.type->name
                        : hidden_column_type(column.name) != nullptr;
    });
}

void check_skip_index(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index,
                      FindingLog& log) {
    log.attempt(FindingKind::wrong_skip_index, [&] {
        if (part.rows == 0 || !part.find_skip_index(index.name))
            return;
        std::string obstacle = skip_index_obstacle(index);
        if (obstacle.empty() && !stores_as_declared(part, index.key.columns))
            obstacle = "a column that it reads was added or changed after the part was written";
        if (!obstacle.empty())
            log.not_checked("the content of index " + quote_name_if_needed(index.name) + ": " + obstacle);
        else
            verify_skip_index(part, table, index);
    });
}

} // namespace parts
