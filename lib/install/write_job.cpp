#include "lib/install/write_job.h"

#include "formats/base/workers.h"
#include "formats/storage/file_system.h"
#include "lib/index/omission.h"
#include "lib/install/current_sources.h"
#include "lib/install/fingerprint.h"
#include "lib/install/live_table.h"
#include "lib/install/stop_signals.h"
#include "lib/install/swap.h"
#include "lib/scan/definition_fit.h"
#include "lib/scan/zone_fit.h"
#include "lib/schema/setting_classes.h"
#include "lib/table/completeness.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

void require_known_settings(const TableDefinition& table, const WriteOptions& options) {
    for (const Setting& setting : table.settings.others) {
        const TableSettingClass kind = class_of_table_setting(setting.name);
        if (kind == TableSettingClass::unknown && std::ranges::count(options.ignored_settings, setting.name) == 0)
            throw Error::refused("the table's setting " + setting.name +
                                     " is not known, and may change what a part holds",
                                 "if it has no bearing on merges, add --ignore-setting " + shell_quote(setting.name));
        if (kind == TableSettingClass::refused_in_place && options.output.empty() && setting.value != "0")
            throw Error::refused("--in-place cannot work on a table with " + setting.name,
                                 "write to --output DIR, and run parts install");
    }
}

void require_apart_from_inputs(const TableSnapshot& table, const std::string& output) {
    const std::string existing = nearest_existing(output);
    std::vector<std::string> directories{table.directory};
    for (const DataPath& data_path : table.data_paths)
        directories.push_back(data_path.directory);
    std::erase_if(directories, [](const std::string& directory) { return !path_exists(directory); });
    for (const std::string& directory : directories) {
        const std::string real = real_path(directory);
        if (path_exists(output) && existing == real)
            throw Error::usage("--output names the directory that holds the sources", "use --in-place for that");
        if (path_exists(output) && is_within(real, existing) &&
            is_staging_name(
                real.substr(existing.size() + 1, real.find('/', existing.size() + 1) - existing.size() - 1)))
            throw Error::usage("the sources lie in what an earlier run left in --output, which this run would remove",
                               "move them out, or choose another directory");
        if (!is_within(existing, real))
            continue;
        for (const FoundPart& part : table.parts)
            if (path_exists(part.place.directory) && is_within(existing, real_path(part.place.directory)))
                throw Error::usage("--output lies inside the part " + part.entry, "choose another directory");
    }
}

Error not_in_place(const std::string& cause, const std::string& first_remedy = {}) {
    return Error::refused(cause, first_remedy + "write to --output DIR, and run parts install");
}

void require_fit_for_in_place(const TableSnapshot& table) {
    if (const EngineDefinition& engine = table.require_definition().engine; engine.replicated)
        throw not_in_place("--in-place cannot work on a " + engine.name + " table, whose parts Keeper lists");
    require_changeable(table);
    table.require(Fact::pending_changes);
    for (const FoundPart& part : table.parts)
        if (part.selected && part.state != PartState::active)
            throw not_in_place("--in-place needs active parts, and this one is not").in(part.place.directory);
}

SourceOrigin origin_of(const TableSnapshot& table) {
    const auto is_in_backup = [](const FoundPart& part) {
        return part.selected && part.place.storage.traits().is_backup;
    };
    if (std::ranges::any_of(table.parts, is_in_backup))
        return SourceOrigin::backup;
    return table.is_detached ? SourceOrigin::detached : SourceOrigin::table;
}

} // namespace

uint64_t space_needed(const Sources& sources) {
    uint64_t bytes = 0;
    for (const Part* source : sources)
        bytes += source->bytes_on_disk();
    // The margin that a server reserves for a merge.
    return bytes + bytes / 10;
}

WriteJob::WriteJob(const TableSnapshot& table, const WriteOptions& options, const TableSnapshot* target)
    : table_(table), target_(target != nullptr ? *target : table), options_(options), near_table_(table.directory),
      changes_(table) {
    if (!table.projection.empty())
        throw Error::usage("a projection is written together with its part",
                           "give the part's or the table's directory");
    table.require_available();
    if (const std::optional<Error>& why = table.origin->unseen_column_change)
        throw Error(*why);
    if (target == nullptr) {
        require_same_as_server(table, Reliance::on_everything());
    } else if (why_rows_may_be_wrong(table)) {
        // No install into another table could find what is missing.
        table.require(Fact::all_parts);
    }
    require_known_settings(table.require_definition(), options);
    require_known_settings(target_.require_definition(), options);
    if (!is_in_place()) {
        require_apart_from_inputs(table, options.output);
        return;
    }
    require_fit_for_in_place(table);
    if (!options.dry_run)
        lock_.emplace(table);
    if (lock_ ? lock_->server_is_running() : table.server_is_running())
        throw not_in_place("a server is running on this data directory", "stop it, or ").in(table.data_root);
    // Before any space is measured, so that what a killed run left never stands in the way of the next.
    if (lock_)
        for (const std::string& directory : local_directories(table))
            remove_abandoned_stagings(directory, Destination::table);
}

std::vector<Part> WriteJob::load(std::span<const PartPlace> places) const {
    std::vector<Part> parts = load_parts(places, table_.definition->settings.index_granularity);
    parallel_for(parts.size(), [&](size_t i) { changes_.attach(parts[i], options_.change_scope()); });
    return parts;
}

std::vector<std::string> WriteJob::vet_run(const Sources& sources, bool applies_ttl) const {
    return require_current(table_, changes_, sources, options_, applies_ttl);
}

void WriteJob::vet_definition(const Sources& sources, const ZoneUses& uses) {
    if (sources.empty())
        return;
    require_fit_with_parts(table_, sources);
    require_fitting_zone(table_, sources, uses);
    // An install looks for these again, in the table itself.
    if (!table_.is_whole && !table_.is_snapshot && table_.data_root.empty() && table_.mutations.empty() &&
        !path_exists(table_.directory + "/format_version.txt"))
        note({"these parts lie outside their table's directory, so pending mutations and patch parts could not be "
              "looked for"});
    for (const Unknown& unknown : table_.unknowns)
        note({unknown.why.message()});
}

std::string WriteJob::reserve(const Sources& sources, uint64_t bytes) {
    std::string directory = options_.output;
    if (is_in_place()) {
        std::vector<PartPlace> places;
        for (const Part* source : sources)
            places.push_back({source->directory, source->name, source->storage});
        const uint64_t needed = options_.checks_space && !options_.dry_run ? bytes : 0;
        directory = choose_directory(table_, places, [&](const std::string&) { return needed; });
    }
    reserved_[directory] += bytes;
    return directory;
}

void WriteJob::begin() {
    if (!is_in_place())
        remove_abandoned_stagings(options_.output, Destination::output);
    if (options_.checks_space)
        require_space(reserved_);
}

Staging& WriteJob::staging_in(const std::string& directory) {
    const Destination destination = is_in_place() ? Destination::table : Destination::output;
    Staging& staging = stagings_.try_emplace(directory, directory, options_.sync, destination).first->second;
    if (!near_staging_)
        near_staging_.emplace(staging.path());
    return staging;
}

std::string WriteJob::stage(const std::string& directory, const PartName& name, Sources sources, bool are_damaged) {
    const std::string staged = staging_in(directory).new_part(name.to_string());
    return parts_.emplace_back(StagedNewPart{directory, staged, name, std::move(sources), are_damaged}).staged;
}

std::string WriteJob::scratch_in(const std::string& directory) {
    return staging_in(directory).path();
}

InstallRecord WriteJob::make_record() const {
    const TableDefinition& definition = *target_.definition;
    InstallRecord record{.table = target_.name,
                         .directory = live_directory(target_),
                         .uuid = definition.syntax.uuid,
                         .origin = &target_ == &table_ ? origin_of(table_) : SourceOrigin::other_table,
                         .definition = describe_definition(target_),
                         .parts = std::vector<NewPart>(parts_.size())};
    std::vector<std::vector<Omission>> omissions(parts_.size());
    parallel_for(parts_.size(), [&](size_t i) {
        const StagedNewPart& part = parts_[i];
        std::vector<SourcePart> sources;
        for (const Part* source : part.sources)
            sources.push_back(describe_source(*source, part.are_damaged));
        const Part written = load_part({part.staged, part.name}, definition.settings.index_granularity);
        record.parts[i] = describe_new_part(written, std::move(sources));
        omissions[i] = omissions_in(definition, written, part.sources);
    });
    std::set<std::string> commands;
    std::set<std::string> patches;
    for (size_t i = 0; i < parts_.size(); ++i) {
        std::ranges::transform(omissions[i], std::inserter(commands, commands.end()), materialize_command);
        for (const Part* source : parts_[i].sources) {
            for (const ParsedMutation& mutation : changes_.mutations_on(source->name))
                record.mutations.try_emplace(mutation.number);
            std::ranges::move(changes_.patches_on(source->name), std::inserter(patches, patches.end()));
        }
    }
    for (const Mutation& mutation : table_.mutations)
        if (record.mutations.contains(mutation.number))
            record.mutations[mutation.number] = hash_of_mutation(mutation);
    record.omissions.assign(commands.begin(), commands.end());
    record.patches.assign(patches.begin(), patches.end());
    return record;
}

void WriteJob::publish() {
    if (parts_.empty())
        return;
    const InstallRecord record = make_record();
    if (is_in_place())
        return install_in_place(record);
    Staging& staging = staging_in(options_.output);
    staging.add_file(record.file_name(), record.serialize());
    staging.publish();
}

void WriteJob::install_in_place(const InstallRecord& record) {
    for (const auto& [directory, staging] : stagings_)
        staging.seal();
    std::vector<const NewPart*> all;
    for (const NewPart& part : record.parts)
        all.push_back(&part);
    // The table was listed before it was locked, in a run over many tables perhaps hours before.
    const TableSnapshot now = list_again(table_);
    Swap swap = plan_swap(now, record, all);
    for (PartSwap& one : swap.parts) {
        const StagedNewPart& part = parts_[one.part - record.parts.data()];
        if (one.is_addition)
            throw Error::refused("a server has taken the sources of " + part.name.to_string() + " out of the table",
                                 "run parts check");
        one.staged = part.staged;
        one.directory = part.directory;
    }
    const StopSignals signals(StopSignals::Repeated::waits);
    const auto tell = [&](const PartSwap& one) {
        if (options_.on_installed)
            options_.on_installed(table_.name, one.name);
    };
    carry_out(swap, {.on_installed = tell, .sync = options_.sync});
}

void WriteJob::note(const std::vector<std::string>& notices) {
    const std::lock_guard lock(noting_);
    for (const std::string& notice : notices)
        if (std::ranges::count(notices_, notice) == 0)
            notices_.push_back(notice);
}

} // namespace parts
