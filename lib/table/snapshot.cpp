#include "lib/table/snapshot.h"

#include "lib/sql/migration_text.h"
#include "lib/table/catalog.h"
#include "lib/table/changes/pending.h"
#include "lib/table/data_paths.h"
#include "lib/table/path_search.h"
#include "lib/table/server_defaults.h"
#include "lib/table/table_directory.h"
#include "lib/table/unseen_changes.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t max_definition_bytes = uint64_t{64} << 20;

/// Read once, since it may be a pipe. The migrations of a folder become one script.
StoredFile read_given_definition(const std::string& file) {
    if (!is_directory(file))
        return stored_text(file, read_file(file, max_definition_bytes));
    std::string script;
    for (const std::string& migration : sql_files({file}, true))
        for (const ScriptStatement& statement : up_statements(read_file(migration, max_definition_bytes)))
            script += statement.text + "\n;\n";
    return stored_text(file, std::move(script));
}

/// A table whose parts have been listed in the data paths that the paths led to.
struct ListedTable : LocatedTable {
    std::optional<Error> listing_failure;
};

/// Parts that were named one by one, lie in no known table and share a --schema file are parts of one table.
void join_loose_parts(std::vector<ListedTable>& tables) {
    std::vector<ListedTable> kept;
    std::optional<size_t> data_path;
    for (ListedTable& listed : tables) {
        FoundTable& table = listed.table;
        const bool is_loose = !table.is_whole && table.definition_file.path.empty() && table.projection.empty();
        if (is_loose && data_path) {
            FoundTable& joined = kept[*data_path].table;
            std::ranges::move(table.parts, std::back_inserter(joined.parts));
            std::ranges::move(table.mutations, std::back_inserter(joined.mutations));
            kept[*data_path].origin.table_path.clear();
            continue;
        }
        if (is_loose)
            data_path = kept.size();
        kept.push_back(std::move(listed));
    }
    if (data_path && kept.size() < tables.size()) {
        sort_parts(kept[*data_path].table.parts);
        std::ranges::sort(kept[*data_path].table.mutations, {}, &Mutation::number);
    }
    tables = std::move(kept);
}

std::vector<ListedTable> list_tables(const std::vector<std::string>& paths, const OpenOptions& options) {
    std::vector<ListedTable> tables;
    for (LocatedTable& located : locate_tables(paths, options)) {
        guess_storage_of_data_paths(located.table, located.origin);
        std::optional<Error> failure = list_table(located.table, located.origin.named_parts);
        tables.push_back({std::move(located), std::move(failure)});
    }
    if (options.schema_file.empty())
        return tables;
    join_loose_parts(tables);
    const StoredFile schema = read_given_definition(options.schema_file);
    for (ListedTable& listed : tables) {
        FoundTable& table = listed.table;
        table.has_given_definition = table.definition_file.path.empty() ||
                                     (tables.size() == 1 && (options.trusts_schema || !options.prefers_metadata));
        if (!table.has_given_definition)
            continue;
        if (!options.trusts_schema)
            table.server_definition_file = table.definition_file;
        table.definition_file = schema;
    }
    return tables;
}

/// Which of the two holds the table's rows is then not known.
void doubt_unequal_twins(TableSnapshot& table) {
    for (const auto& [first, second] : table.parts_on_two_disks()) {
        try {
            if (!have_equal_checksums(*first, *second))
                throw Error::refused("another disk has a different part of this name, in " + first->place.directory,
                                     "move the wrong one into its detached/");
        } catch (const Error& error) {
            table.unknowns.push_back({Fact::all_parts, error.in(second->place.directory)});
        }
    }
}

void announce_reading(const TableSnapshot& table, const TableOrigin& origin, const OpenOptions& options) {
    if (origin.backup && origin.is_whole_backup && options.keeps_broken_backups)
        return origin.backup->expect_reading(origin.backup->root());
    for (const FoundPart& part : table.parts) {
        const PartPlace& place = part.place;
        const bool is_asked_for = part.selected && (options.partitions.empty() ||
                                                    std::ranges::count(options.partitions, place.name.partition) != 0);
        if (is_asked_for || (part.state == PartState::active && place.name.is_patch()))
            place.storage.files().expect_reading(
                is_asked_for && !table.projection.empty() ? parent_path(place.directory) : place.directory);
    }
}

TableSnapshot take_snapshot(ListedTable listed, const OpenOptions& options) {
    TableOrigin& origin = listed.origin;
    origin.allows_partial = options.allows_partial;
    TableSnapshot table{std::move(listed.table)};
    bind_with_server_defaults(table, *origin.server, options);
    if (find_data_paths_on_disks(table, origin)) {
        const bool had_no_parts = table.selected_places().empty();
        listed.listing_failure = list_table(table, origin.named_parts);
        // Binding looks at the parts.
        if (had_no_parts && table.definition)
            bind_with_server_defaults(table, *origin.server, options);
    }
    if (listed.listing_failure) {
        origin.why_unavailable = listed.listing_failure;
        Error why = *listed.listing_failure;
        why.cause = "the table's parts cannot be listed: " + why.cause;
        table.unknowns.push_back({Fact::all_parts, why});
        why.cause = "its mutations and patch parts cannot be listed either";
        table.unknowns.push_back({Fact::pending_changes, why});
    }
    doubt_unequal_twins(table);
    account_for_changes_elsewhere(table, origin);
    finish_server_defaults(table, origin);
    announce_reading(table, origin, options);
    table.origin = std::make_shared<const TableOrigin>(std::move(origin));
    if (options.on_open)
        options.on_open(table);
    return table;
}

/// Only a configuration can show that a name is no disk's.
void require_real_disk_names(std::span<const TableSnapshot> tables, const OpenOptions& options) {
    for (const auto& [placed, path] : options.disks) {
        const std::string name = placed.substr(0, placed.rfind(".metadata"));
        const auto may_have_it = [&](const TableSnapshot& table) {
            return table.config_file.empty() || table.origin->is_backup ||
                   table.origin->server->config().disks.contains(name);
        };
        if (name != "default" && std::ranges::none_of(tables, may_have_it))
            throw Error::usage("--disk names " + name + ", but the server has no such disk",
                               "use its name in <storage_configuration>, or in system.disks")
                .in(tables.front().config_file);
    }
}

} // namespace

const Error* TableSnapshot::why_unknown(Fact fact) const {
    const auto found = std::ranges::find(unknowns, fact, &Unknown::fact);
    return found == unknowns.end() ? nullptr : &found->why;
}

void TableSnapshot::require(Fact fact) const {
    if (const Error* why = why_unknown(fact);
        why != nullptr && !(fact == Fact::all_parts && origin && origin->allows_partial))
        throw Error(*why);
}

void TableSnapshot::require_available() const {
    if (origin && origin->why_unavailable && !origin->allows_partial && (is_whole || data_paths.empty()))
        throw Error(*origin->why_unavailable);
}

const TableDefinition& TableSnapshot::require_definition() const {
    require(Fact::definition);
    return *definition;
}

const TableDefinition* TableSnapshot::definition_of_places() const {
    if (!definition || projection.empty())
        return definition.get();
    const ProjectionDefinition* declared = definition->find_projection(projection);
    return declared != nullptr ? declared->table.get() : nullptr;
}

std::vector<Part> TableSnapshot::load(std::span<const PartPlace> places) const {
    std::vector<Part> loaded = load_parts(places, granularity_if_known(definition_of_places()));
    attach_pending_changes(*this, loaded);
    return loaded;
}

std::vector<TableSnapshot> open_tables(const std::vector<std::string>& paths, const OpenOptions& options) {
    std::vector<TableSnapshot> tables;
    for (ListedTable& listed : list_tables(paths, options))
        tables.push_back(take_snapshot(std::move(listed), options));
    require_real_disk_names(tables, options);
    return tables;
}

TableSnapshot open_definition(const std::string& file, const TableSnapshot& neighbour, const OpenOptions& options) {
    const TableOrigin origin{.server = neighbour.origin->server};
    TableSnapshot table{{.definition_file = read_given_definition(file), .has_given_definition = true}};
    if (Catalog catalog; !neighbour.data_root.empty())
        for (const auto& [path, declared] : catalog.tables_of(neighbour.data_root, {}))
            if (!declared.is_dropped && resolved_path(declared.definition_file.path) == resolved_path(file))
                table.name = declared.name;
    bind_with_server_defaults(table, *origin.server, options);
    finish_server_defaults(table, origin);
    table.data_root = table.name.empty() ? "" : neighbour.data_root;
    table.origin = std::make_shared<const TableOrigin>(origin);
    return table;
}

TableSnapshot open_table(const std::vector<std::string>& paths, const OpenOptions& options) {
    std::vector<ListedTable> tables = list_tables(paths, options);
    if (tables.size() == 1) {
        TableSnapshot table = take_snapshot(std::move(tables.front()), options);
        require_real_disk_names({&table, 1}, options);
        table.require_available();
        return table;
    }
    std::vector<std::string> shown;
    shown.reserve(tables.size());
    for (const ListedTable& listed : tables)
        shown.push_back(listed.table.name + " in " + listed.table.directory);
    throw Error::usage("this command works on one table, but the paths lead to " + counted(tables.size(), "table") +
                           ": " + join_first(shown),
                       "give one table's directory; parts inspect lists them");
}

} // namespace parts
