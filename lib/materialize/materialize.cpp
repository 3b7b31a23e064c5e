#include "lib/materialize/materialize.h"

#include "formats/base/quoting.h"
#include "formats/part/known_files.h"
#include "lib/build/layout.h"
#include "lib/build/part_builder.h"
#include "lib/build/projection_writer.h"
#include "lib/check/check_part.h"
#include "lib/install/write_job.h"
#include "lib/rows/part_batches.h"

#include <algorithm>

namespace parts {
namespace {

/// Everything but checksums.txt and the projections.
void carry_over(const Part& part, const std::string& directory) {
    for (const FileChecksum& file : part.checksums.files())
        if (!file.name.ends_with(projection_suffix))
            part.storage.link_or_copy(part.path_of(file.name), directory + "/" + file.name);
    for (const DirectoryEntry& entry : part.storage.list(part.directory))
        if (is_unlisted_content(entry.name) && part.checksums.find(entry.name) == nullptr)
            write_file(directory + "/" + entry.name, part.storage.read(part.path_of(entry.name)));
}

struct Backfill {
    const Part* part;
    std::vector<Part> kept;
    std::vector<const ProjectionDefinition*> missing;
    bool drops_any = false;
    std::optional<Error> fault; ///< Of the part's own files, which are then not to be copied.
};

std::optional<Error> fault_in_files(const Part& part, const PartVerdict& verdict) {
    for (const Finding& finding : verdict.findings) {
        if (finding.is_unreadable)
            return Error::unreadable(finding.cause).in(part.directory);
        if (finding.projection.empty() && finding.kind == FindingKind::broken_file)
            return Error::damaged(finding.cause).in(part.path_of(finding.file));
    }
    return std::nullopt;
}

/// A broken projection that was not asked for is dropped, so that the new part is sound.
Backfill plan_backfill(const TableSnapshot& found, const Part& part, const ProjectionChoice& choice) {
    const TableDefinition& table = found.require_definition();
    const PartVerdict verdict = check_part({part.directory, part.name, part.storage}, &table, CheckDepth::full,
                                           {.zone_is_assumed = found.zone_source == ZoneSource::this_machine});
    Backfill plan{.part = &part, .fault = fault_in_files(part, verdict)};
    const auto lists = [](const std::vector<std::string>& names, const ProjectionDefinition& projection) {
        return std::ranges::count(names, projection.name) != 0;
    };
    for (const ProjectionDefinition& projection : table.projections) {
        const bool is_broken = lists(verdict.broken_projections, projection);
        if (lists(verdict.projections, projection) && !is_broken) {
            plan.kept.push_back(part.load_projection(projection.name, projection.table->settings.index_granularity));
        } else if (part.rows != 0 &&
                   (lists(choice.names, projection) || (choice.repairs && is_broken && !projection.obstacle))) {
            require_buildable(projection);
            plan.missing.push_back(&projection);
        }
    }
    plan.drops_any = plan.kept.size() != verdict.projections.size();
    return plan;
}

void write_backfill(const Backfill& plan, const ProjectionWriter& writer, const std::string& directory) {
    const Part& part = *plan.part;
    carry_over(part, directory);
    PartFiles files(directory, {});
    for (const FileChecksum& file : part.checksums.files())
        if (!file.name.ends_with(projection_suffix))
            files.list(file);
    for (const Part& projection : plan.kept) {
        const FileChecksum entry = projection.checksums.as_projection_entry(projection.projection);
        const std::string own = make_directory(directory + "/" + entry.name);
        carry_over(projection, own);
        write_file(own + "/checksums.txt", projection.checksums.serialize());
        files.list(entry);
    }
    writer.rebuild(plan.missing, part, files);
    files.finish();
    part.drop_cache();
}

/// For a part whose rows are not its bytes. Its stored projections are stale too.
void write_changed(const Backfill& plan, const TableDefinition& table, const PartName& name, Advance advance,
                   const std::string& directory, std::vector<std::string>& notices) {
    const Part& part = *plan.part;
    std::vector<std::string> columns;
    for (const ColumnDefinition& column : table.columns)
        if (supplies_column(part, column.name))
            columns.push_back(column.name);
    for (const std::string_view hidden : {block_number_column, block_offset_column})
        if (const std::string column(hidden);
            !table.find_column(column) && (supplies_column(part, column) || !part.pending->patches.empty()))
            columns.push_back(column);
    const Sources like{&part};
    PartRecipe recipe =
        plan_part(table, name, like, columns, bulk_of(like, name.level), default_codec_for(table, like), notices);
    recipe.projections = plan.missing;
    for (const Part& kept : plan.kept)
        require_buildable(*recipe.projections.emplace_back(table.find_projection(kept.projection)));
    recipe.advance = std::move(advance);
    PartBuilder builder(std::move(recipe), directory);
    PartBatches rows(part, &table, columns, DeletedRows::drop);
    builder.write(rows);
    rows.verify_end();
    builder.finish();
}

ZoneUses zone_uses_of(const TableDefinition& table, const std::vector<Backfill>& plans) {
    ZoneUses uses;
    for (const Backfill& plan : plans) {
        if (plan.part->pending) {
            uses.add_reading(table, std::array{plan.part});
            uses.add_part_in_its_partition(table);
        }
        for (const ProjectionDefinition* projection : plan.missing) {
            uses.add_reading(table, std::array{plan.part}, names_of(projection->parent_columns));
            uses.add_projection(*projection);
        }
    }
    return uses;
}

/// A higher level would cover the source too, but would promise that the engine's rule was applied.
PartName covering_name(const Part& part, const ParsedMutation* next) {
    PartName name = part.name;
    name.mutation = part.pending ? part.pending->version : 0;
    if (name.mutation == 0)
        name.mutation = std::max(part.name.max_block, part.name.mutation) + 1;
    if (next != nullptr && next->number <= name.mutation)
        throw Error::refused("the mutation " + next->text + " is still pending on part " + part.name.to_string() +
                                 ", and a new name would pass over it",
                             "add --apply-mutations, or let a server finish it")
            .in(next->path);
    return name;
}

MaterializedPart describe(const Backfill& plan, PartName name, const std::string& output) {
    const Part& part = *plan.part;
    MaterializedPart entry{
        .name = name, .path = output + "/" + name.to_string(), .source = part.name, .rows = part.rows};
    for (const ProjectionDefinition* projection : plan.missing)
        entry.built.push_back(projection->name);
    for (const std::string& stored : part.projection_names())
        if (std::ranges::count(plan.kept, stored, &Part::projection) + std::ranges::count(entry.built, stored) == 0)
            entry.dropped.push_back(stored);
    return entry;
}

void write_backfills(const TableDefinition& table, const std::vector<Backfill>& plans, const WriteOptions& options,
                     WriteJob& job, MaterializeResult& result) {
    job.begin();
    for (size_t i = 0; i < plans.size(); ++i) {
        MaterializedPart& entry = result.parts[i];
        const Part& part = *plans[i].part;
        const std::string directory = job.stage(parent_path(entry.path), entry.name, {&part});
        const Advance advance = [&, label = part.name.to_string()](uint64_t) {
            if (options.progress)
                options.progress(label, i, plans.size());
        };
        advance(0);
        if (part.pending) {
            write_changed(plans[i], table, entry.name, advance, directory, result.notices);
            entry.rows = load_part({directory, entry.name}, table.settings.index_granularity).rows;
        } else {
            write_backfill(plans[i], {table, {&part}, default_codec_for(table, {&part}), part.name.level, advance},
                           directory);
        }
    }
    job.publish();
}

} // namespace

MaterializeResult materialize_projections(const TableSnapshot& found, const ProjectionChoice& choice,
                                          const WriteOptions& options) {
    const TableDefinition& table = found.require_definition();
    for (const std::string& name : choice.names)
        if (table.find_projection(name) == nullptr)
            throw Error::usage("the table declares no projection " + quote_name_if_needed(name),
                               "add it to the definition first; parts inspect lists the declared ones");
    WriteJob job(found, options);
    const bool in_place = job.is_in_place();
    const std::vector<Part> parts = job.load(found.selected_places());

    MaterializeResult result;
    std::vector<Backfill> plans;
    Sources sources;
    for (const Part& part : parts) {
        Backfill plan = plan_backfill(found, part, choice);
        if (in_place && plan.missing.empty() && !(choice.repairs && plan.drops_any))
            continue;
        if (plan.fault)
            throw Error(*plan.fault);
        job.note(job.vet_run({&part}));
        const uint64_t bytes = plan.missing.empty() && !part.pending ? 0 : space_needed({&part});
        const std::string output = job.reserve({&part}, bytes);
        PartName name =
            in_place ? covering_name(part, job.changes().left_pending(part.name, options.change_scope())) : part.name;
        name.mutation = std::max(name.mutation, part.pending ? part.pending->version : 0);
        result.parts.push_back(describe(plan, name, output));
        plans.push_back(std::move(plan));
        sources.push_back(&part);
    }
    if (plans.empty())
        return result;
    job.vet_definition(sources, zone_uses_of(table, plans));
    if (!options.dry_run)
        write_backfills(table, plans, options, job, result);
    job.note(result.notices);
    result.notices = job.notices();
    return result;
}

} // namespace parts
