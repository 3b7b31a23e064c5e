#include "lib/build/install/write_options.h"

#include "formats/base/workers.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

bool is_covered_part(const FoundTable& found, const Part& source) {
    return std::ranges::any_of(found.parts, [&](const FoundPart& part) {
        return part.state == PartState::covered && part.place.name == source.name;
    });
}

/// A part that a transaction wrote counts only once that has committed, and no longer once one has removed it.
void require_committed(const Part& source) {
    const std::optional<std::string> record = source.read_unlisted("txn_version.txt");
    const auto says = [&](std::string_view text) { return record && record->find(text) != std::string::npos; };
    const bool committed =
        says("creation_tid: (1, 1,") || (says("creation_csn: ") && !says("creation_csn: 18446744073709551615"));
    if (record && (!committed || says("removal_csn: ")))
        throw Error::refused("this part belongs to a transaction that did not commit, or one has removed it",
                             "start a server on this table once, so that it settles its transactions")
            .in(source.path_of("txn_version.txt"));
}

} // namespace

std::string output_directory(const FoundTable& found, const TableDefinition& table, const WriteOptions& options) {
    if (!found.projection.empty())
        throw Error::usage("a projection is written together with its part",
                           "give the part's or the table's directory");
    const auto is_below = [&](const std::string& directory) {
        std::string existing = options.output;
        while (!path_exists(existing))
            existing = parent_path(existing);
        return (real_path(existing) + "/").starts_with(real_path(directory) + "/");
    };
    if (!options.output.empty()) {
        if (path_exists(options.output) && real_path(options.output) == real_path(found.directory))
            throw Error::usage("--output names the directory that holds the sources", "use --in-place for that");
        if (is_below(found.directory))
            for (const FoundPart& part : found.parts)
                if (path_exists(part.place.directory) && is_below(part.place.directory))
                    throw Error::usage("--output lies inside the part " + part.entry, "choose another directory");
        return options.output;
    }
    const std::string remedy = "write to --output DIR and attach the result";
    if (table.engine.replicated)
        throw Error::refused("--in-place cannot work on a " + table.engine.name + " table, whose parts Keeper lists",
                             remedy);
    if (found.is_snapshot || found.is_detached)
        throw Error::refused("--in-place needs a table's own directory, not a backup or detached/", remedy)
            .in(found.directory);
    if (found.server_is_running())
        throw Error::refused("a server is running on this data directory", "stop it, or " + remedy).in(found.data_root);
    for (const FoundPart& part : found.parts)
        if (part.selected && part.state != PartState::active)
            throw Error::refused("--in-place needs active parts, and this one is not", remedy).in(part.place.directory);
    return found.directory;
}

std::vector<Sources> by_partition(const std::vector<Part>& parts) {
    std::vector<Sources> groups;
    for (const Part& part : parts) {
        if (groups.empty() || groups.back().front()->name.partition != part.name.partition)
            groups.emplace_back();
        groups.back().push_back(&part);
    }
    return groups;
}

void require_current(const FoundTable& found, const Sources& sources) {
    parallel_for(sources.size(), [&](size_t i) { require_committed(*sources[i]); });
    const Part& oldest =
        **std::ranges::min_element(sources, {}, [](const Part* part) { return part->name.data_version(); });
    const int64_t version = oldest.name.data_version();
    const auto pending = std::ranges::upper_bound(found.mutations, version, {}, &Mutation::number);
    // The server is done with a covered part, so nothing is pending on it.
    if (pending != found.mutations.end() && !is_covered_part(found, oldest))
        throw Error::refused(fmt::format("the mutation {} is still pending on part {}", pending->read_commands(),
                                         oldest.name.to_string()),
                             "let a server finish it, or cancel it with KILL MUTATION")
            .in(pending->file.path);
    const auto partition_of = [](const FoundPart& part) -> std::string_view { return part.place.name.partition; };
    const auto patches = std::span(std::ranges::lower_bound(found.parts, std::string_view("patch-"), {}, partition_of),
                                   std::ranges::lower_bound(found.parts, std::string_view("patch."), {}, partition_of));
    for (const FoundPart& part : patches) {
        const PartName& patch = part.place.name;
        if (part.state == PartState::active && patch.is_patch() && patch.patched_partition() == oldest.name.partition &&
            patch.data_version() > version)
            throw Error::refused("this patch part holds a lightweight UPDATE or DELETE that part " +
                                     oldest.name.to_string() + " may not have yet",
                                 "run ALTER TABLE ... APPLY PATCHES on a server first")
                .in(part.place.directory);
    }
}

void require_matching_keys(const TableDefinition& table, const Part& source) {
    const auto mismatch = [&](const std::string& what) {
        return Error::refused("the definition's " + what + " is not the one that this part was written with",
                              "give the table's own definition with --schema")
            .in(source.directory);
    };
    if (!source.name.is_date_named() && table.partition_key.empty() == source.has_file("partition.dat"))
        throw mismatch("PARTITION BY");
    if (source.rows == 0)
        return;
    if (table.primary_key.empty() == source.has_primary_index())
        throw mismatch("primary key");
    if (table.primary_key.empty())
        return;
    // A sound file that does not parse was written for other key types.
    static_cast<void>(source.read(source.has_file("primary.cidx") ? "primary.cidx" : "primary.idx"));
    const std::vector<TypePtr> types = table.primary_key.types();
    try {
        static_cast<void>(source.read_primary_index(types));
    } catch (const Error&) {
        throw mismatch("primary key");
    }
}

} // namespace parts
