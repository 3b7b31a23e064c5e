#include "lib/build/part_from_blocks.h"

#include "formats/base/workers.h"
#include "formats/column/dynamic_structures.h"
#include "lib/build/block_writer.h"
#include "lib/build/derived_files.h"
#include "lib/build/layout.h"
#include "lib/build/projection_writer.h"
#include "lib/build/ttl_ranges.h"

#include <algorithm>

namespace parts {
namespace {

/// What `read` gives, or `fallback` where it meets damage.
template <class Read, class Result>
Result unless_damaged(Read read, Result fallback) {
    try {
        return read();
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
        return fallback;
    }
}

} // namespace

uint64_t write_part_from_blocks(const TableDefinition& table, const Part& like, const std::vector<std::string>& names,
                                const std::function<std::optional<Block>()>& next,
                                const std::vector<std::string>& projections, const std::string& directory,
                                std::vector<std::string>& notices) {
    const Sources sources{&like};
    const CodecChain codec =
        unless_damaged([&] { return default_codec_for(table, sources); }, CodecChain::parse("LZ4"));
    PartFiles files(directory, choose_layout(table, sources, bulk_of(sources, like.name.level), codec));
    std::vector<OutputColumn> columns = output_columns(table, names, files.layout());
    choose_sparse(table, files.layout(), sources, columns);
    DynamicStructures structures;
    unless_damaged([&] { return collect_source_structures(sources, columns, structures), true; }, false);

    SortedBlockWriter writer(table, files, std::move(columns), granule_limits(table, files.layout()), &structures);
    while (const std::optional<Block> block = next())
        writer.write(*block);
    Part part = writer.finish();
    part.name = like.name;

    const auto stored_partition = [&] { return std::optional(like.read("partition.dat")); };
    write_partition_files(
        table, part, part.rows == 0 && !table.partition_key.empty() ? stored_partition() : std::nullopt, {}, files);
    write_ttl(measure_ttl(table, part, std::nullopt), files);
    if (part.rows != 0) {
        const auto indexes = plan_index_writers(table, {part.columns->begin(), part.columns->end()}, files.layout(),
                                                sources, {}, notices);
        parallel_for(indexes.size(), [&](size_t i) { write_derived(table, indexes[i], part, files); });
        const ProjectionWriter builder{table, sources, codec, like.name.level, std::nullopt, [](uint64_t) {}};
        for (const ProjectionDefinition& projection : table.projections) {
            if (std::ranges::find(projections, projection.name) == projections.end())
                continue;
            if (projection.obstacle)
                notices.push_back("projection " + projection.name + " is left out: " + projection.obstacle->cause);
            else
                builder.rebuild(projection, part, files);
        }
    }
    files.finish();
    return part.rows;
}

} // namespace parts
