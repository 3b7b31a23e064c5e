#include "lib/build/install/install_script.h"

#include "formats/base/quoting.h"
#include "lib/table/changes/pending_changes.h"
#include "lib/table/table_name.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace parts {
namespace {

/// Keeps a statement far below the server's max_query_size.
constexpr size_t items_per_statement = 1000;

using Strings = std::vector<std::string>;

std::vector<Strings> in_batches(const Strings& items) {
    std::vector<Strings> batches;
    for (const std::string& item : items) {
        if (batches.empty() || batches.back().size() == items_per_statement)
            batches.emplace_back();
        batches.back().push_back(item);
    }
    return batches;
}

std::string quoted_list(const std::set<std::string>& items) {
    Strings quoted;
    for (const std::string& item : items)
        quoted.push_back(quote(item));
    return "(" + join(quoted) + ")";
}

bool comes_from_backup(const FoundTable& found) {
    return std::ranges::any_of(
        found.parts, [](const FoundPart& part) { return part.selected && part.place.storage.traits().is_backup; });
}

InstallMode choose_mode(const FoundTable& found, std::span<const NewPart> parts) {
    const bool has_live_source = std::ranges::any_of(parts, [](const NewPart& part) {
        return std::ranges::any_of(part.sources, [](const SourcePart& source) { return !source.is_rejected; });
    });
    return has_live_source && !found.is_detached && !comes_from_backup(found) ? InstallMode::replacement
                                                                              : InstallMode::addition;
}

class ScriptWriter {
public:
    ScriptWriter(const FoundTable& found, const TableDefinition& table, std::span<const NewPart> parts,
                 const InstallOptions& options)
        : found_(found), table_(table), parts_(parts) {
        name_table();
        script_.mode = options.mode == InstallMode::automatic ? choose_mode(found, parts) : options.mode;
        if (table.engine.replicated)
            everywhere_ = "ON CLUSTER " + quote(options.cluster) + " ";
        for (const NewPart& part : parts)
            partitions_.insert(part.name.partition);
    }

    InstallScript write(const Strings& afterwards) {
        add("SYSTEM STOP MERGES " + everywhere_ + script_.table);
        if (table_.engine.replicated)
            require_quiet_replicas();
        require("merges", "count() = 0", "", "a merge has not stopped yet", "Run the script again");
        require_new_parts_detached();
        if (script_.mode == InstallMode::replacement) {
            require_sources_active();
            require_no_other_change();
            if (depends_on_part_order(table_))
                require_no_newer_part();
        } else {
            require_rows_absent();
        }
        for (const NewPart& part : parts_)
            swap_in(part);
        add("SYSTEM START MERGES " + everywhere_ + script_.table);
        for (const std::string& command : afterwards)
            for (const std::string& partition : partitions_)
                add(fmt::format("ALTER TABLE {} {} IN PARTITION ID {}", script_.table, command, quote(partition)));
        return std::move(script_);
    }

private:
    void name_table() {
        const auto [database, name] = name_on_server(table_.syntax, found_.name);
        script_.is_named = !name.empty();
        script_.table = (database.empty() ? "" : quote_name_if_needed(database) + ".") +
                        (name.empty() ? "{table:Identifier}" : quote_name_if_needed(name));
        of_table_ =
            fmt::format("database = {} AND table = {}", database.empty() ? "currentDatabase()" : quote(database),
                        name.empty() ? "{table:String}" : quote(name));
    }

    void add(std::string statement) { script_.statements.push_back(std::move(statement)); }

    /// Stops the script unless `holds` for the table's rows in a system table that pass `filter`.
    void require(std::string_view system_table, const std::string& holds, const std::string& filter,
                 const std::string& cause, const std::string& remedy) {
        const std::string message =
            fmt::format("Nothing was installed: {}. {}. To give up, run SYSTEM START MERGES.", cause, remedy);
        add(fmt::format("SELECT throwIf(NOT ({}), {}) FROM system.{} WHERE {}{}", holds, quote(message), system_table,
                        of_table_, filter.empty() ? "" : " AND " + filter));
    }

    void require_quiet_replicas() {
        add("SYSTEM SYNC REPLICA " + script_.table + " PULL");
        require("replicas", "countIf(active_replicas = total_replicas AND NOT is_readonly) = 1", "",
                "a replica is down or read-only", "Bring it back and run the script again");
        require("replication_queue", "count() = 0", "", "this replica has work in its queue",
                "Start merges, wait for an empty queue and run the script again");
    }

    /// The size shows a copy that is incomplete, and another part of the same name.
    void require_new_parts_detached() {
        Strings items;
        for (const NewPart& part : parts_)
            items.push_back(fmt::format("({}, {})", quote(part.name.to_string()), Storage().directory_size(part.path)));
        for (const Strings& batch : in_batches(items))
            require("detached_parts", fmt::format("count() = {}", batch.size()),
                    "(name, bytes_on_disk) IN [" + join(batch) + "]",
                    "a new part is not whole in detached/, or is attached already",
                    "Move the parts there and run the script again");
    }

    void require_sources_active() {
        std::map<std::string, Strings> by_test;
        for (const NewPart& part : parts_) {
            for (const SourcePart& source : part.sources) {
                const std::string name = quote(source.name.to_string());
                if (source.hash.empty())
                    by_test["name"].push_back(name);
                else
                    by_test["(name, hash_of_all_files)"].push_back(fmt::format("({}, '{}')", name, source.hash));
            }
        }
        for (const auto& [tested, items] : by_test)
            for (const Strings& batch : in_batches(items))
                require("parts", fmt::format("count() = {}", batch.size()),
                        fmt::format("active AND {} IN [{}]", tested, join(batch)),
                        "the table no longer holds the sources as they were read",
                        "Remove the new parts from detached/ and make them again");
    }

    /// An attached part gets a new block number, and so escapes every change that is pending.
    void require_no_other_change() {
        std::set<std::string> mutations;
        std::map<std::string, int64_t> oldest;
        for (const NewPart& part : parts_) {
            for (const SourcePart& source : part.sources) {
                mutations.insert(source.mutations.begin(), source.mutations.end());
                int64_t& version = oldest.try_emplace(part.name.partition, INT64_MAX).first->second;
                version = std::min(version, source.name.data_version());
            }
        }
        require("mutations", "count() = 0",
                "NOT is_done" + (mutations.empty() ? "" : " AND mutation_id NOT IN " + quoted_list(mutations)),
                "a mutation is unfinished, and the new parts would escape it",
                "Let it finish and make the parts again");
        // Even one that the new parts hold: the server would attach them, and then refuse to detach the sources.
        Strings tests;
        for (const auto& [partition, version] : oldest)
            tests.push_back(
                fmt::format("substring(partition_id, 40) = {} AND data_version > {}", quote(partition), version));
        for (const Strings& batch : in_batches(tests))
            require("parts", "count() = 0", "active AND startsWith(name, 'patch-') AND (" + join(batch, " OR ") + ")",
                    "a patch part is pending on the sources",
                    "Run ALTER TABLE ... APPLY PATCHES and make the parts again");
    }

    void require_no_newer_part() {
        std::map<std::string, int64_t> newest;
        for (const FoundPart& part : found_.parts)
            if (const PartName& name = part.place.name;
                part.state == PartState::active && partitions_.contains(name.partition))
                newest[name.partition] = std::max(newest[name.partition], name.max_block);
        Strings tests;
        for (const auto& [partition, block] : newest)
            tests.push_back(fmt::format("partition_id = {} AND max_block_number > {}", quote(partition), block));
        for (const Strings& batch : in_batches(tests))
            require("parts", "count() = 0", "active AND rows > 0 AND (" + join(batch, " OR ") + ")",
                    "rows were inserted meanwhile, and the attached rows would count as newer than they",
                    "Make the parts again, or delete this statement if the order does not matter");
    }

    void require_rows_absent() {
        const std::string remedy = "If these rows are not in it, delete this statement and run the script again";
        // The block numbers in a backup, or in another table, say nothing of this table's.
        const bool knows_blocks = !comes_from_backup(found_);
        Strings tests;
        for (const NewPart& part : parts_) {
            const std::string partition = "partition_id = " + quote(part.name.partition);
            if (!knows_blocks || part.sources.empty()) {
                tests.push_back(partition);
                continue;
            }
            for (const SourcePart& source : part.sources)
                tests.push_back(fmt::format(
                    "{} AND (min_block_number <= {} AND max_block_number >= {} OR hash_of_all_files = '{}')", partition,
                    source.name.max_block, source.name.min_block, source.hash));
        }
        for (const Strings& batch : in_batches(tests))
            require("parts", "count() = 0", "active AND rows > 0 AND (" + join(batch, " OR ") + ")",
                    "the table has a part that may hold these rows already", remedy);
    }

    /// The server finishes a statement even if the client is lost.
    void swap_in(const NewPart& part) {
        Strings commands{"ATTACH PART " + quote(part.name.to_string())};
        for (size_t i = 0; script_.mode == InstallMode::replacement && i < part.sources.size(); ++i)
            commands.push_back("DETACH PART " + quote(part.sources[i].name.to_string()));
        for (const Strings& batch : in_batches(commands))
            add("ALTER TABLE " + script_.table + " " + join(batch) +
                (table_.engine.replicated ? " SETTINGS replication_alter_partitions_sync = 2" : ""));
    }

    const FoundTable& found_;
    const TableDefinition& table_;
    std::span<const NewPart> parts_;
    std::set<std::string> partitions_;
    std::string of_table_;
    std::string everywhere_;
    InstallScript script_;
};

} // namespace

SourcePart SourcePart::of(const Part& part) {
    SourcePart source{.name = part.name};
    if (const Hash128 hash = part.checksums.as_projection_entry("").hash; part.has_hashes)
        source.hash = fmt::format("{:016x}{:016x}", hash.high, hash.low);
    if (part.pending)
        source.mutations = part.pending->mutations;
    return source;
}

InstallScript install_script(const FoundTable& found, const TableDefinition& table, std::span<const NewPart> parts,
                             const InstallOptions& options, const std::vector<std::string>& afterwards) {
    return parts.empty() ? InstallScript() : ScriptWriter(found, table, parts, options).write(afterwards);
}

bool depends_on_part_order(const TableDefinition& table) {
    return table.engine.kind != Engine::ordinary;
}

} // namespace parts
