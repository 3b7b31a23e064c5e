#include "lib/table/snapshot.h"

#include "lib/table/changes/pending.h"
#include "lib/table/load_definition.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

TableSnapshot take_snapshot(FoundTable found, const OpenOptions& options) {
    TableSnapshot table{std::move(found)};
    table.context = options.bind.context;
    if (!table.context.timezone.empty())
        table.zone_source = ZoneSource::given;
    if (table.definition_file.path.empty()) {
        table.unknowns.push_back(
            {Fact::definition,
             Error::usage("the table's definition is needed, and no metadata directory above this path holds it",
                          "pass --schema FILE with the output of SHOW CREATE TABLE")
                 .in(table.directory)});
        return table;
    }
    try {
        table.definition = load_definition(table, options.bind);
    } catch (const Error& error) {
        if (table.has_given_definition)
            throw;
        table.unknowns.push_back({Fact::definition, error});
    }
    return table;
}

} // namespace

const Error* TableSnapshot::why_unknown(Fact fact) const {
    const auto found = std::ranges::find(unknowns, fact, &Unknown::fact);
    return found == unknowns.end() ? nullptr : &found->why;
}

void TableSnapshot::require(Fact fact) const {
    if (const Error* why = why_unknown(fact))
        throw Error(*why);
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
    for (FoundTable& found : find_tables(paths, options.schema_file))
        tables.push_back(take_snapshot(std::move(found), options));
    return tables;
}

TableSnapshot open_table(const std::vector<std::string>& paths, const OpenOptions& options) {
    std::vector<FoundTable> tables = find_tables(paths, options.schema_file);
    if (tables.size() == 1)
        return take_snapshot(std::move(tables.front()), options);
    std::vector<std::string> shown;
    shown.reserve(tables.size());
    for (const FoundTable& table : tables)
        shown.push_back(table.name + " in " + table.directory);
    throw Error::usage("this command works on one table, but the paths lead to " + counted(tables.size(), "table") +
                           ": " + join_first(shown),
                       "give one table's directory; parts inspect lists them");
}

} // namespace parts
