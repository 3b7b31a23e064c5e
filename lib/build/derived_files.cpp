#include "lib/build/derived_files.h"

#include "formats/base/quoting.h"
#include "formats/column/extremes.h"
#include "formats/column/row_binary.h"
#include "formats/part/partition_id.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

std::string computed_partition(const TableDefinition& table, const Part& part) {
    const Block first = PartRows(part, &table, names_of(table.partition_key.columns)).read(1);
    std::vector<Column> key;
    Bytes stored;
    for (const ExprPtr& element : table.partition_key.expressions)
        write_value(key.emplace_back(*evaluate(*element, first)), 0, stored);
    if (partition_id(key) != part.name.partition)
        throw Error::refused("the rows belong to partition " + partition_id(key) + ", not to " + part.name.partition,
                             "give the table's own definition with --schema and its server's --timezone");
    return std::string(view(stored));
}

void write_min_max(const TableDefinition& table, const NameAndType& column, const Part& part, const Sources& unchanged,
                   PartFiles& files) {
    Extremes extremes(column.type);
    Column recorded(column.type);
    bool is_recorded = !unchanged.empty();
    for (const Part* source : unchanged) {
        const std::optional<Column> range = source->rows == 0 ? Column(column.type) : source->read_min_max(column);
        is_recorded = is_recorded && range;
        if (range)
            recorded.append(with_type(*range, column.type));
    }
    if (is_recorded)
        extremes.add(recorded, 0, recorded.size());
    else
        for_each_batch(part, table, {column},
                       [&](const Block& block) { extremes.add(*block.columns[0], 0, block.rows); });
    Bytes stored;
    write_value(extremes.bounds(), 0, stored);
    write_value(extremes.bounds(), 1, stored);
    files.add("minmax_" + files.stem_of(escape_for_file_name(column.name)) + ".idx", view(stored));
}

} // namespace

void for_each_batch(const Part& part, const TableDefinition& table, const std::vector<NameAndType>& columns,
                    const std::function<void(const Block&)>& visit) {
    PartRows rows(part, &table, names_of(columns));
    for (size_t granule = 0; granule < part.granule_count(); ++granule)
        visit(rows.read(part.granule_rows(granule)));
}

void write_derived(const TableDefinition& table, const WriterFactory& open, const Part& part, PartFiles& files) {
    for (const auto& writer : open(files)) {
        PartRows rows(part, &table, names_of(writer->columns()));
        for (size_t granule = 0; granule < part.granule_count(); ++granule) {
            const std::array granule_rows{part.granule_rows(granule)};
            writer->prepare(rows.read(granule_rows[0]), {part.granule_starts[granule], granule, granule_rows})();
        }
        writer->finish();
    }
}

void write_partition_files(const TableDefinition& table, const Part& part, std::optional<std::string> partition,
                           const Sources& unchanged, PartFiles& files) {
    if (table.partition_key.empty() || part.name.is_date_named())
        return;
    files.add("partition.dat", partition ? *partition : computed_partition(table, part));
    for (size_t i = 0; part.rows != 0 && i < table.partition_key.columns.size(); ++i)
        write_min_max(table, table.partition_key.columns[i], part, unchanged, files);
}

} // namespace parts
