#include "lib/build/projection_writer.h"

#include "formats/base/memory.h"
#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "formats/column/streams/sparse.h"
#include "lib/build/directories.h"
#include "lib/build/index_sinks.h"
#include "lib/build/part_builder.h"
#include "lib/rows/combine/row_combiner.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/projection_rows.h"
#include "lib/rows/sort/key_columns.h"
#include "lib/rows/sort/row_sorter.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<std::string> column_names(const TableDefinition& table) {
    std::vector<std::string> names;
    names.reserve(table.columns.size());
    for (const ColumnDefinition& column : table.columns)
        names.push_back(column.name);
    return names;
}

/// Sorts the projection's rows as the parent's pass, and writes its part at the end.
class ProjectionSink final : public PartSink, private RowSource {
public:
    ProjectionSink(ProjectionWriter writer, const ProjectionDefinition& projection, PartFiles& parent_files,
                   uint64_t memory_bytes)
        : writer_(std::move(writer)), projection_(projection), own_(*projection.table), parent_files_(parent_files),
          key_(own_.sorting_key, column_names(own_)), counted_(output_columns(own_, column_names(own_), {})),
          sorter_(sort_options(memory_bytes)) {}

    [[nodiscard]] std::vector<NameAndType> columns() const override { return projection_.parent_columns; }
    void add(const Block& rows, std::span<const uint32_t> /*granule_starts*/) override { sorter_.add(rows); }

    void finish() override {
        const BatchLimits size = sorter_.size();
        if (size.rows == 0)
            return;
        PartRecipe recipe = writer_.plan(own_, writer_.like, {false, size.bytes, size.rows, writer_.level});
        for (size_t i = 0; i < counted_.size(); ++i)
            recipe.columns[i].form = counted_[i].form;
        choose_sparse(own_, recipe.layout, Sources{}, recipe.columns);
        PartBuilder builder(std::move(recipe), make_directory(projection_directory(projection_, parent_files_)));
        builder.write(static_cast<RowSource&>(*this));
        parent_files_.list(builder.finish().checksums.as_projection_entry(projection_.name));
    }

private:
    SortOptions sort_options(uint64_t memory_bytes) {
        SortOptions options{.key = key_.key(),
                            .memory_bytes = memory_bytes,
                            .scratch_file = projection_directory(projection_, parent_files_) + ".spill",
                            .prepare = [this](Block rows) { return prepare(std::move(rows)); }};
        if (projection_.is_aggregate) {
            const auto combiner = std::make_shared<const RowCombiner>(own_, Engine::aggregating, column_names(own_));
            options.reduce = [this, combiner](const Block& rows, const KeyOrder& order) {
                return key_.add_to(combiner->combine(key_.remove_from(rows), order));
            };
        }
        return options;
    }

    Block prepare(Block parent_rows) {
        Block rows = project_rows(projection_, std::move(parent_rows));
        const std::lock_guard lock(counting_);
        for (size_t i = 0; i < counted_.size(); ++i)
            count_defaults(*rows.columns[i], 0, rows.rows, counted_[i].form);
        return key_.add_to(std::move(rows));
    }

    std::optional<Block> next() override {
        std::optional<Block> rows = sorter_.next();
        if (rows)
            writer_.advance(rows->rows * counted_.size());
        return rows ? std::optional(key_.remove_from(std::move(*rows))) : std::nullopt;
    }

    ProjectionWriter writer_;
    const ProjectionDefinition& projection_;
    const TableDefinition& own_;
    PartFiles& parent_files_;
    KeyColumns key_;
    std::mutex counting_;
    std::vector<OutputColumn> counted_; ///< The defaults in each column, which decide whether it is sparse.
    RowSorter sorter_;
};

void add_sinks(const ProjectionWriter& writer, std::span<const ProjectionDefinition* const> projections,
               PartFiles& files, Sinks& sinks) {
    for (const ProjectionDefinition* projection : projections) {
        require_buildable(*projection);
        sinks.push_back(std::make_unique<ProjectionSink>(writer, *projection, files,
                                                         projection_sorting_bytes() / projections.size()));
    }
}

} // namespace

PartRecipe ProjectionWriter::plan(const TableDefinition& own, const Sources& origins, const PartBulk& bulk) const {
    PartRecipe recipe{.table = own,
                      .like = like,
                      .origins = origins,
                      .layout = choose_layout(own, like, bulk, codec),
                      .advance = advance};
    recipe.columns = output_columns(own, column_names(own), recipe.layout);
    recipe.granules = granule_limits(own, recipe.layout);
    std::vector<std::string> left_out;
    plan_indexes(recipe, left_out);
    return recipe;
}

std::string projection_directory(const ProjectionDefinition& projection, const PartFiles& parent_files) {
    if (!is_plain_file_name(projection.name))
        throw Error::refused("the name of projection " + quote(projection.name) + " cannot be a directory's");
    return parent_files.directory() + "/" + projection.name + std::string(projection_suffix);
}

void ProjectionWriter::rebuild(std::span<const ProjectionDefinition* const> projections, const Part& parent,
                               PartFiles& parent_files) const {
    Sinks sinks;
    add_sinks(*this, projections, parent_files, sinks);
    std::vector<std::string> names;
    for (const ProjectionDefinition* projection : projections)
        for (const NameAndType& column : projection->parent_columns)
            if (std::ranges::count(names, column.name) == 0)
                names.push_back(column.name);
    if (sinks.empty())
        return;
    for (PartBatches batches(parent, &table, names, DeletedRows::drop);
         const std::optional<Block> rows = batches.next();) {
        advance(0);
        for (const std::unique_ptr<PartSink>& sink : sinks) {
            Block own{.rows = rows->rows};
            for (const NameAndType& column : sink->columns())
                own.add(column.name, rows->find(column.name));
            sink->add(own, {});
        }
    }
    parallel_for(sinks.size(), [&](size_t i) { std::exchange(sinks[i], nullptr)->finish(); });
}

void add_projection_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks) {
    add_sinks({recipe.table, recipe.like, recipe.projection_codec, recipe.name.level, recipe.advance},
              recipe.projections, files, sinks);
}

uint64_t projection_sorting_bytes() {
    return memory_budget().working_bytes() / 2;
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
