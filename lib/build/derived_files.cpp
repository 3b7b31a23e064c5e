#include "lib/build/derived_files.h"

#include "formats/base/quoting.h"
#include "formats/column/row_binary.h"
#include "formats/part/partition_id.h"
#include "lib/index/skip_index.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

bool lists_index(std::string_view list, std::string_view name) {
    constexpr std::string_view separators = ", `\"'";
    for (size_t begin = 0; begin < list.size();) {
        const size_t end = std::min(list.find_first_of(separators, begin), list.size());
        if (list.substr(begin, end - begin) == name)
            return true;
        begin = end + 1;
    }
    return false;
}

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

/// A min-max file is one granule of a minmax index over the whole part.
void write_min_max(const TableDefinition& table, const NameAndType& column, const Part& part, const Sources& unchanged,
                   PartFiles& files) {
    const SkipIndexDefinition index{
        .type = "minmax",
        .kind = SkipIndexKind::minmax,
        .key = {.expressions = {column_expr(column.name, column.type)}, .descending = {false}, .columns = {column}}};
    const std::unique_ptr<SkipIndexBuilder> builder = SkipIndexBuilder::create(index);
    const auto add = [&](const Block& block) { builder->add(skip_index_values(index, block), 0, block.rows); };
    Column recorded(column.type);
    bool is_recorded = !unchanged.empty();
    for (const Part* source : unchanged) {
        const std::optional<Column> range = source->rows == 0 ? Column(column.type) : source->read_min_max(column);
        is_recorded = is_recorded && range;
        if (range)
            recorded.append(with_type(*range, column.type));
    }
    if (is_recorded) {
        Block block;
        block.add(column.name, std::move(recorded));
        add(block);
    } else {
        for_each_batch(part, table, {column}, add);
    }
    Bytes stored;
    builder->finish_granule(stored);
    files.add("minmax_" + files.stem_of(escape_for_file_name(column.name)) + ".idx", view(stored));
}

} // namespace

void for_each_batch(const Part& part, const TableDefinition& table, const std::vector<NameAndType>& columns,
                    const std::function<void(const Block&)>& visit) {
    PartRows rows(part, &table, names_of(columns));
    for (size_t granule = 0; granule < part.granule_count(); ++granule)
        visit(rows.read(part.granule_rows(granule)));
}

std::vector<const SkipIndexDefinition*> indexes_to_build(const TableDefinition& table,
                                                         std::vector<std::string>& notices) {
    std::vector<const SkipIndexDefinition*> indexes;
    const std::string excluded = table.settings.exclude_materialize_skip_indexes_on_merge;
    for (const SkipIndexDefinition& index : table.indexes) {
        if (!table.settings.materialize_skip_indexes_on_merge || lists_index(excluded, index.name))
            continue;
        if (const std::string obstacle = skip_index_obstacle(index); !obstacle.empty())
            notices.push_back("index " + quote_name_if_needed(index.name) + " is left out (" + obstacle +
                              "); the server builds it in its next merge, or on MATERIALIZE INDEX");
        else
            indexes.push_back(&index);
    }
    return indexes;
}

void write_skip_index(const TableDefinition& table, const SkipIndexDefinition& index, const Part& part,
                      const Sources& like, PartFiles& files) {
    const std::string stem = files.stem_of(skip_index_stem(index, table.settings));
    // Servers before 21.9 know a minmax index only as .idx. They allow no NULL in it, so the bytes are the same.
    const bool old_name =
        std::ranges::all_of(like, [&](const Part* source) { return source->has_file(stem + ".idx"); }) &&
        std::ranges::none_of(index.key.types(), [](const TypePtr& type) { return is_nullable(*type); });
    const std::string extension(old_name ? ".idx" : skip_index_extension(index));
    const CodecChain& codec = files.layout().default_codec;
    StreamWriter stream(files.directory() + "/" + stem + extension, Compressor(codec, codec, nullptr),
                        files.layout().blocks);
    const std::unique_ptr<SkipIndexBuilder> builder = SkipIndexBuilder::create(index);
    std::vector<uint64_t> mark_rows;
    size_t granules = 0;
    for_each_batch(part, table, index.key.columns, [&](const Block& block) {
        builder->add(skip_index_values(index, block), 0, block.rows);
        ++granules;
        if (granules % index.granularity != 0 && granules != part.granule_count())
            return;
        stream.mark();
        mark_rows.push_back(1);
        builder->finish_granule(stream.open_block());
    });
    files.add_stream(stem, extension, stream, mark_rows);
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
