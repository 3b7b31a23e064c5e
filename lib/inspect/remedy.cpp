#include "lib/inspect/remedy.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/storage/file_system.h"
#include "lib/install/live_table.h"
#include "lib/install/write_job.h"
#include "lib/table/server/server.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {

std::string path_word(const std::string& path) {
    const std::string here = resolved_path(".");
    if (here == "/" || !is_within(path, here))
        return shell_quote(path);
    const std::string below(path == here ? "." : path_below(path, here));
    return shell_quote(below.starts_with('-') ? "./" + below : below);
}

TableRemedies::TableRemedies(const TableOverview& overview, const RepeatedOptions& options)
    : overview_(overview), options_(options) {
    const TableSnapshot& table = overview.table;
    if (table.definition)
        name_ = name_on_server(table.definition->syntax, table.name);
    const std::string live = table.is_snapshot || table.is_detached || table.is_dropped ? "" : live_directory(table);
    path_ = path_word(live.empty() ? table.directory : live);
    for (const ListedPart& listed : overview.parts)
        if (listed.holds_rows())
            partitions_.insert(listed.found.place.name.partition);
    for (const ProjectionCoverage& projection : overview.projections)
        if (projection.is_incomplete())
            lacking_projections_.push_back(projection.name);
    const bool is_local =
        std::ranges::all_of(table.data_paths, [](const DataPath& data_path) { return data_path.storage.is_local(); });
    const WriteOptions in_place{.dry_run = true};
    can_work_in_place_ = table.definition && table.projection.empty() && is_local &&
                         try_or([&] { return WriteJob(table, in_place).is_in_place(); }, false);
}

ShellWords TableRemedies::command(const std::string& verb, const ShellWords& arguments) const {
    ShellWords words{"parts", verb, path_};
    words.insert(words.end(), arguments.begin(), arguments.end());
    words.insert(words.end(), options_.opening.begin(), options_.opening.end());
    return words;
}

std::vector<std::string> TableRemedies::statement(const std::string& verb, const std::string& clause) const {
    const TableSnapshot& table = overview_.table;
    if (name_.name.empty() || table.is_snapshot || table.is_detached || table.is_dropped)
        return {};
    return {verb + " TABLE " + name_.sql() + (clause.empty() ? "" : ' ' + clause)};
}

std::vector<ShellWords> TableRemedies::merge_in_place(const std::set<std::string>& partitions,
                                                      ShellWords arguments) const {
    if (!can_work_in_place_)
        return {};
    arguments.emplace_back("--in-place");
    if (partitions != partitions_)
        for (const std::string& partition : partitions)
            arguments.push_back("--partition " + shell_quote(partition));
    if (!lacking_projections_.empty())
        arguments.emplace_back("--setting materialize_projections_on_merge=1");
    return {command("merge", arguments)};
}

std::set<std::string> TableRemedies::partitions_with(uint64_t ListedPart::* rows) const {
    std::set<std::string> partitions;
    for (const ListedPart& listed : overview_.parts)
        if (listed.*rows != 0)
            partitions.insert(listed.found.place.name.partition);
    return partitions;
}

Remedy TableRemedies::merge(const std::set<std::string>& partitions) const {
    Remedy remedy{merge_in_place(partitions)};
    const auto add = [&](const std::string& verb, const std::string& clause) {
        std::ranges::move(statement(verb, clause), std::back_inserter(remedy.statements));
    };
    // A server merges only parts that have the same projections.
    for (const std::string& name : lacking_projections_)
        add("ALTER", "MATERIALIZE PROJECTION " + quote_name_if_needed(name) + " SETTINGS mutations_sync = 1");
    if (partitions == partitions_)
        add("OPTIMIZE", "FINAL");
    else
        for (const std::string& partition : partitions)
            add("OPTIMIZE", "PARTITION ID " + quote(partition) + " FINAL");
    return remedy;
}

Remedy TableRemedies::remove_deleted_rows() const {
    return {merge_in_place(partitions_with(&ListedPart::deleted_rows)), statement("ALTER", "APPLY DELETED MASK")};
}

Remedy TableRemedies::remove_expired_rows() const {
    ShellWords arguments{"--apply-ttl"};
    if (options_.now)
        arguments.push_back("--now " + std::to_string(*options_.now));
    return {merge_in_place(partitions_with(&ListedPart::expired_rows), arguments),
            statement("ALTER", "MATERIALIZE TTL")};
}

Remedy TableRemedies::finish_mutations() const {
    Remedy remedy{merge_in_place(partitions_, {"--apply-mutations"})};
    if (!statement("ALTER").empty())
        remedy.statements.push_back("SELECT mutation_id, latest_fail_reason FROM system.mutations WHERE database = " +
                                    (name_.database.empty() ? "currentDatabase()" : quote(name_.database)) +
                                    " AND table = " + quote(name_.name) + " AND NOT is_done");
    return remedy;
}

Remedy TableRemedies::materialize_projection(const std::string& name) const {
    Remedy remedy{.statements = statement("ALTER", "MATERIALIZE PROJECTION " + quote_name_if_needed(name))};
    if (can_work_in_place_)
        remedy.commands = {command("materialize", {"--projection " + shell_quote(name), "--in-place"})};
    return remedy;
}

} // namespace parts
