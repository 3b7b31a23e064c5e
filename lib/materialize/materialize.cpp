#include "lib/materialize/materialize.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/build/install/staging.h"
#include "lib/build/layout.h"
#include "lib/build/projection_writer.h"

#include <algorithm>

namespace parts {
namespace {

constexpr auto unlisted_files =
    std::to_array<const char*>({"columns.txt", "columns_substreams.txt", "default_compression_codec.txt",
                                "metadata_version.txt", "txn_version.txt"});

/// Throws for the first listed file that is not as its checksum says. Leaves projections out.
void verify_files(const Part& part) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    parallel_for(files.size(), [&](size_t i) {
        if (files[i].name.ends_with(projection_suffix))
            return;
        FileHasher hasher;
        part.storage.open(part.path_of(files[i].name))->read_in_chunks([&](std::string_view chunk) {
            hasher.update(chunk);
        });
        if (hasher.size() != files[i].size || hasher.hash() != files[i].hash)
            throw Error::damaged("the file does not match its entry in checksums.txt").in(part.path_of(files[i].name));
    });
}

std::optional<Part> sound_projection(const Part& part, const std::string& name, uint64_t granularity) {
    try {
        Part projection = part.load_projection(name, granularity);
        verify_files(projection);
        return projection;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
        return std::nullopt;
    }
}

/// Everything but checksums.txt and the projections.
void carry_over(const Part& part, const std::string& directory) {
    for (const FileChecksum& file : part.checksums.files())
        if (!file.name.ends_with(projection_suffix))
            part.storage.link_or_copy(part.path_of(file.name), directory + "/" + file.name);
    for (const char* name : unlisted_files)
        if (const std::optional<std::string> content = part.read_unlisted(name))
            write_file(directory + "/" + name, *content);
}

struct Backfill {
    const Part* part;
    std::vector<Part> kept;
    std::vector<const ProjectionDefinition*> missing;
};

/// A broken projection that was not asked for is dropped, so that the new part is sound.
Backfill plan_backfill(const TableDefinition& table, const Part& part, const std::vector<std::string>& names) {
    Backfill plan{&part};
    for (const ProjectionDefinition& projection : table.projections) {
        if (std::optional<Part> stored =
                sound_projection(part, projection.name, projection.table->settings.index_granularity)) {
            plan.kept.push_back(std::move(*stored));
        } else if (part.rows != 0 && std::ranges::count(names, projection.name) != 0) {
            require_buildable(projection);
            plan.missing.push_back(&projection);
        }
    }
    return plan;
}

void write_backfill(const Backfill& plan, const ProjectionWriter& writer, const std::string& directory) {
    const Part& part = *plan.part;
    verify_files(part);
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

} // namespace

std::vector<MaterializedPart> materialize_projections(const TableSnapshot& found, const std::vector<std::string>& names,
                                                      const WriteOptions& options) {
    const TableDefinition& table = found.require_definition();
    for (const std::string& name : names)
        if (table.find_projection(name) == nullptr)
            throw Error::usage("the table declares no projection " + quote_name_if_needed(name),
                               "add it to the definition first; parts inspect lists the declared ones");
    const bool in_place = options.output.empty();
    const std::string output = output_directory(found, table, options);
    const std::vector<Part> parts = found.load(found.selected_places());
    for (const Sources& partition : by_partition(parts))
        require_current(found, partition);

    std::vector<Backfill> plans;
    std::vector<MaterializedPart> written;
    for (const Part& part : parts) {
        Backfill plan = plan_backfill(table, part, names);
        if (in_place && plan.missing.empty())
            continue;
        MaterializedPart& entry = written.emplace_back(
            MaterializedPart{.name = part.name, .source = part.name.to_string(), .rows = part.rows});
        // A higher level would cover the source too, but would promise that the engine's rule was applied.
        if (in_place)
            entry.name.mutation = std::max(part.name.max_block, part.name.mutation) + 1;
        entry.path = output + "/" + entry.name.to_string();
        for (const ProjectionDefinition* projection : plan.missing)
            entry.built.push_back(projection->name);
        for (const std::string& name : part.projection_names())
            if (std::ranges::count(plan.kept, name, &Part::projection) + std::ranges::count(entry.built, name) == 0)
                entry.dropped.push_back(name);
        plans.push_back(std::move(plan));
    }
    ProjectionWriter writer{.table = table};
    if (options.dry_run || plans.empty())
        return written;

    Staging staging(output, options.sync);
    for (size_t i = 0; i < plans.size(); ++i) {
        writer.like = {plans[i].part};
        writer.codec = default_codec_for(table, writer.like);
        writer.level = plans[i].part->name.level;
        writer.advance = [&](uint64_t) {
            if (options.progress)
                options.progress(written[i].source, i, plans.size());
        };
        writer.advance(0);
        write_backfill(plans[i], writer, staging.new_part(written[i].name.to_string()));
    }
    output_directory(found, table, options);
    staging.publish(in_place);
    return written;
}

} // namespace parts
