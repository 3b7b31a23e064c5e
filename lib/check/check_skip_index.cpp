#include "formats/base/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/index/bloom_filter.h"
#include "lib/index/skip_index.h"
#include "lib/rows/source/part_rows.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

Error index_disagreement(const Part& part, const SkipIndexDefinition& index, const std::string& file,
                         const std::string& cause) {
    const std::string name = quote_name_if_needed(index.name);
    return Error::damaged(fmt::format("index {} {}", name, cause),
                          fmt::format("queries that use it can miss rows: ALTER TABLE ... CLEAR INDEX {0}, then "
                                      "MATERIALIZE INDEX {0}",
                                      name))
        .in(part.path_of(file));
}

/// The values that a query can look up: array items, and no NULL, for which a server hashes what lies beneath it.
Column searchable_values(const Column& column) {
    if (column.type->layout == Layout::array)
        return searchable_values(column.children.front());
    if (column.type->layout != Layout::nullable)
        return column;
    std::vector<uint32_t> present;
    for (uint32_t row = 0; row < column.size(); ++row)
        if (column.data[row] == 0)
            present.push_back(row);
    return take(column.children.front(), present);
}

/// Servers size these filters in different ways, so each value is looked up rather than the filter rebuilt.
bool bloom_filters_admit(const SkipIndexDefinition& index, const SkipIndexGranule& stored,
                         std::span<const ColumnPtr> values) {
    const size_t functions = bloom_shape(index.false_positives).hash_functions;
    for (size_t i = 0; i < values.size(); ++i) {
        const Column searchable = searchable_values(without_low_cardinality(*values[i]));
        Buffer<uint64_t> hashes;
        bloom_hashes(searchable, 0, searchable.size(), hashes);
        if (!std::ranges::all_of(hashes,
                                 [&](uint64_t hash) { return bloom_may_contain(stored.filters[i], hash, functions); }))
            return false;
    }
    return true;
}

/// Whether a search guided by `stored` finds each of the rows that lie before `end_row`.
bool index_granule_admits(const SkipIndexDefinition& index, const SkipIndexGranule& stored, PartRows& rows,
                          uint64_t end_row) {
    constexpr uint64_t batch_rows = 8192;
    const auto builder = index.kind == SkipIndexKind::bloom_filter ? nullptr : SkipIndexBuilder::create(index);
    while (rows.position() < end_row) {
        const Block block = rows.read(std::min(batch_rows, end_row - rows.position()));
        const std::vector<ColumnPtr> values = skip_index_values(index, block);
        if (builder)
            builder->add(values, 0, block.rows);
        else if (!bloom_filters_admit(index, stored, values))
            return false;
    }
    if (!builder)
        return true;
    Bytes payload;
    builder->finish_granule(payload);
    ByteReader rebuilt(view(payload));
    return skip_granule_covers(index, stored, parse_skip_granule(index, rebuilt));
}

void verify_index_granules(const Part& part, const TableDefinition& table, const SkipIndexDefinition& index,
                           SkipIndexReader& stored) {
    const size_t count = (part.granule_count() + index.granularity - 1) / index.granularity;
    // Some servers give an index a final mark too.
    if (stored.size() != count && stored.size() != count + 1)
        throw index_disagreement(part, index, stored.file(),
                                 fmt::format("has {} granules, but the part needs {}", stored.size(), count));
    PartRows rows(part, &table, names_of(index.key.columns));
    for (size_t number = 0; number < count; ++number) {
        const uint64_t first_row = rows.position();
        const uint64_t end_row =
            part.granule_starts[std::min<uint64_t>((number + 1) * index.granularity, part.granule_count())];
        if (first_row != end_row && !index_granule_admits(index, stored.read(number), rows, end_row))
            throw index_disagreement(part, index, stored.file(),
                                     fmt::format("lacks values that rows {} to {} have", first_row, end_row - 1));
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
        else if (const auto stored = SkipIndexReader::open(part, index))
            verify_index_granules(part, table, index, *stored);
    });
}

} // namespace parts
