#include "lib/build/projection_writer.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "formats/column/dynamic_structures.h"
#include "lib/build/block_writer.h"
#include "lib/build/derived_files.h"
#include "lib/build/install/staging.h"
#include "lib/build/layout.h"
#include "lib/build/projection_run.h"
#include "lib/rows/source/part_rows.h"

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t default_run_bytes = 16 << 20;
/// A run exists as input, as sorted output and as blocks being compressed.
constexpr uint64_t run_copies = 3;
constexpr double sorting_row_bytes = 16;

std::vector<std::string> column_names(const TableDefinition& table) {
    std::vector<std::string> names;
    names.reserve(table.columns.size());
    for (const ColumnDefinition& column : table.columns)
        names.push_back(column.name);
    return names;
}

uint64_t run_bytes(std::optional<uint64_t> memory_limit) {
    return std::min(default_run_bytes, memory_limit.value_or(UINT64_MAX) / 16);
}

/// The ends of the stretches of the parent's granules that each make one run.
std::vector<size_t> run_ends(const ProjectionDefinition& projection, const Part& parent, uint64_t bytes) {
    double bytes_per_row = sorting_row_bytes;
    for (const ColumnFootprint& column : column_footprints(parent, names_of(projection.parent_columns)))
        bytes_per_row += column.row_bytes;
    const auto rows = static_cast<uint64_t>(static_cast<double>(bytes) / bytes_per_row);
    std::vector<size_t> ends;
    for (size_t first = 0, granule = 1; granule <= parent.granule_count(); ++granule) {
        if (granule == parent.granule_count() ||
            parent.granule_starts[granule + 1] - parent.granule_starts[first] > rows) {
            ends.push_back(granule);
            first = granule;
        }
    }
    return ends;
}

/// A projection part, from its layout to its checksums.
class ProjectionPart {
public:
    ProjectionPart(const ProjectionWriter& writer, const ProjectionDefinition& projection, const TableDefinition& table,
                   const PartBulk& bulk, const std::string& parent_directory)
        : writer_(writer), projection_(projection), table_(table),
          files_(parent_directory + "/" + projection.name + std::string(projection_suffix),
                 choose_layout(table, writer.like, bulk, writer.codec)),
          columns_(output_columns(table, column_names(table), files_.layout())) {
        if (!is_plain_file_name(projection.name))
            throw Error::refused("the name of projection " + quote(projection.name) + " cannot be a directory's");
    }

    [[nodiscard]] RowMerge merge_of(const Sources& sources, bool is_rebuild) const {
        return {.table = table_,
                .sources = sources,
                .rule = {.engine = table_.engine.kind, .single_group = is_rebuild},
                .granules = granule_limits(table_, files_.layout()),
                .advance = writer_.advance};
    }

    [[nodiscard]] Strategy strategy_of(const RowMerge& merge) const {
        return choose_strategy(merge, columns_, files_.layout().marks.is_compact(), Algorithm::automatic,
                               writer_.memory_limit);
    }

    Part merge(const Sources& sources, bool is_rebuild) {
        make_directory(files_.directory());
        choose_sparse(table_, files_.layout(), sources, columns_);
        const RowMerge merge = merge_of(sources, is_rebuild);
        return merge_in_levels(merge, strategy_of(merge), is_rebuild, files_, columns_);
    }

    Part write(const Block& block, DynamicStructures& structures) {
        make_directory(files_.directory());
        choose_sparse(table_, files_.layout(), block, columns_);
        SortedBlockWriter writer(table_, files_, columns_, granule_limits(table_, files_.layout()), &structures);
        writer.write(block);
        return writer.finish();
    }

    void finish(const Part& part, PartFiles& parent_files) {
        std::vector<std::string> left_out;
        for (const WriterFactory& index : plan_index_writers(table_, {}, files_.layout(), writer_.like, {}, left_out))
            write_derived(table_, index, part, files_);
        parent_files.list(files_.finish().as_projection_entry(projection_.name));
    }

private:
    const ProjectionWriter& writer_;
    const ProjectionDefinition& projection_;
    const TableDefinition& table_;
    PartFiles files_;
    std::vector<OutputColumn> columns_;
};

TableDefinitionPtr stored_table(const ProjectionDefinition& projection, const Sources& stored) {
    const ColumnList& columns = *stored.back()->columns;
    return projection_table(projection, {columns.begin(), columns.end()});
}

Part write_run(const TableDefinition& table, const Block& block, std::string directory, DynamicStructures& structures) {
    // Always wide: all runs are read at once, and a compact reader holds a whole granule of each column.
    PartFiles files(make_directory(std::move(directory)), scratch_layout(UINT64_MAX));
    SortedBlockWriter writer(table, files, output_columns(table, column_names(table), files.layout()),
                             {.rows = 8192, .bytes = 1 << 20}, &structures);
    writer.write(block);
    return writer.finish();
}

} // namespace

Strategy ProjectionWriter::merge_strategy(const ProjectionDefinition& projection, const Sources& stored) const {
    const TableDefinitionPtr own = stored_table(projection, stored);
    const ProjectionPart part(*this, projection, *own, bulk_of(stored, level), "");
    return part.strategy_of(part.merge_of(stored, false));
}

void ProjectionWriter::merge(const ProjectionDefinition& projection, const Sources& stored,
                             PartFiles& parent_files) const {
    const TableDefinitionPtr own = stored_table(projection, stored);
    ProjectionPart part(*this, projection, *own, bulk_of(stored, level), parent_files.directory());
    part.finish(part.merge(stored, false), parent_files);
}

uint64_t ProjectionWriter::rebuild_thread_bytes(const Sources& parents) const {
    // A run is at least one granule.
    uint64_t run = run_bytes(memory_limit);
    for (const Part* parent : parents)
        run = std::max(run, plain_bytes(*parent) / std::max<size_t>(parent->granule_count(), 1));
    return run_copies * run + 3 * BlockSizes{}.max;
}

bool ProjectionWriter::rebuild(const ProjectionDefinition& projection, const Part& parent,
                               PartFiles& parent_files) const {
    require_buildable(projection);
    const TableDefinition& own = *projection.table;
    DynamicStructures structures;
    collect_source_structures({&parent}, output_columns(own, column_names(own), {}), structures);
    const std::vector<size_t> ends = run_ends(projection, parent, run_bytes(memory_limit));
    const auto make_run = [&](size_t run) {
        advance(0);
        return projection_run(table, projection, parent, run == 0 ? 0 : ends[run - 1], ends[run]);
    };
    if (ends.size() == 1) {
        const Block block = make_run(0);
        if (block.rows == 0)
            return false;
        ProjectionPart part(*this, projection, own, {false, byte_size(block), block.rows, level},
                            parent_files.directory());
        part.finish(part.write(block, structures), parent_files);
        return true;
    }

    const ScratchDirectory scratch(parent_files.directory() + ".runs");
    std::vector<Part> runs(ends.size());
    parallel_for(runs.size(), [&](size_t run) {
        if (const Block block = make_run(run); block.rows != 0)
            runs[run] = write_run(own, block, scratch.path() + "/" + std::to_string(run), structures);
    });
    Sources sources;
    for (const Part& run : runs)
        if (run.rows != 0)
            sources.push_back(&run);
    if (sources.empty())
        return false;
    PartBulk bulk = bulk_of(sources, level);
    bulk.has_wide_source = false;
    ProjectionPart part(*this, projection, own, bulk, parent_files.directory());
    part.finish(part.merge(sources, true), parent_files);
    return true;
}

bool has_current_columns(const ProjectionDefinition& projection, const Part& stored) {
    return std::ranges::all_of(projection.table->columns, [&](const ColumnDefinition& column) {
        return stored.columns->find(column.name).has_value();
    });
}

void require_buildable(const ProjectionDefinition& projection) {
    if (!projection.obstacle)
        return;
    Error error = *projection.obstacle;
    error.cause = "projection " + quote_name_if_needed(projection.name) + " cannot be built: " + error.cause;
    throw error;
}

} // namespace parts
