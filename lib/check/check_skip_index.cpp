#include "formats/column/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/index/skip_index.h"
#include "lib/table/part_rows.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

Error index_disagreement(const Part& part, const SkipIndexDefinition& index, const std::string& file, const std::string& cause) {
    const std::string name = quote_name_if_needed(index.name);
    return Error::damaged(fmt::format("index {} {}", name, cause),
                          fmt::format("queries that use it can miss rows: ALTER TABLE ... CLEAR INDEX {0}, then "
                                      "MATERIALIZE INDEX {0}",
                                      name))
        .in(part.path_of(file));
}

void verify_index_granules(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index,
                           SkipIndexReader& stored) {
    const size_t count = (part.granule_count() + index.granularity - 1) / index.granularity;
    // Servers before 21.1 give an index a final mark too.
    if (stored.size() != count && stored.size() != count + 1)
        throw index_disagreement(part, index, stored.file(),
                                 fmt::format("has {} granules, but the part needs {}", stored.size(), count));
    const auto builder = SkipIndexBuilder::create(index);
    PartRows rows(part, &table, names_of(index.key.columns));
    Bytes payload;
    for (size_t number = 0; number < count; ++number) {
        const size_t first = number * index.granularity;
        const size_t end = std::min<uint64_t>(first + index.granularity, part.granule_count());
        if (part.granule_starts[first] == part.granule_starts[end])
            continue;
        for (size_t granule = first; granule < end; ++granule) {
            const Block block = rows.read(part.granule_rows(granule));
            builder->add(skip_index_values(index, block), 0, block.rows);
        }
        payload.clear();
        builder->finish_granule(payload);
        ByteReader rebuilt(view(payload));
        if (!skip_granule_covers(index, stored.read(number), parse_skip_granule(index, rebuilt)))
            throw index_disagreement(part, index, stored.file(),
                                     fmt::format("lacks values that rows {} to {} have", part.granule_starts[first],
                                                 part.granule_starts[end] - 1));
    }
}

} // namespace

bool stores_as_declared(const Part& part, const std::vector<NameAndType>& columns) {
    return std::ranges::all_of(columns, [&](const NameAndType& column) {
        const auto position = part.columns->find(column.name);
        return position ? (*part.columns)[*position].type->name == column.type->name
                        : hidden_column_type(column.name) != nullptr;
    });
}

void check_skip_index(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index, FindingLog& log) {
    log.attempt(FindingKind::wrong_skip_index, [&] {
        if (part.rows == 0 || !part.find_skip_index(index.name))
            return;
        std::string obstacle = skip_index_obstacle(index);
        if (obstacle.empty() && !stores_as_declared(part, index.key.columns))
            obstacle = "a column that it reads was added or changed after the part was written";
        if (!obstacle.empty())
            log.not_checked("the content of index " + quote_name_if_needed(index.name) + ": " + obstacle);
        else if (const auto stored = SkipIndexReader::open(part, index))
            verify_index_granules(part, table, index, *stored);
    });
}

} // namespace parts
