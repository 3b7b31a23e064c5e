#include "lib/plan/catalog/planned_tables.h"

#include "lib/plan/catalog/migrated_table.h"
#include "lib/query/joins.h"
#include "lib/scan/pruning.h"
#include "lib/scan/read_marks.h"
#include "lib/snapshot/open_snapshot.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

constexpr uint64_t most_scanned_rows = 1'000'000'000;

/// The definition that a schema has for a table which was given by its directory: its only one, or the one of its name.
const CreateTable& definition_for(const TableName& name, Schema& schema) {
    std::list<CreateTable>& tables = schema.tables.tables();
    if (const CreateTable* named = schema.tables.find(name.database, name.name);
        named != nullptr && stores_parts(*named))
        return *named;
    for (const SchemaFault& fault : schema.faults)
        if (!fault.subjects.empty())
            throw Error(fault.error);
    const auto count = std::ranges::count_if(tables, stores_parts);
    if (count == 1 || tables.size() == 1)
        return count == 1 ? *std::ranges::find_if(tables, stores_parts) : tables.front();
    throw Error::usage("the schema defines " + counted(count, "MergeTree table") + ", and none named " + name.text(),
                       "give this table's CREATE statement")
        .in(schema.files.empty() ? "" : schema.files.front());
}

ServerTables tables_at(const std::string& path, OpenOptions options) {
    options.schema_file.clear();
    if (path.empty())
        return {.context = options.bind.context, .merge_tree_defaults = options.bind.server_defaults};
    return is_snapshot_file(path) ? open_snapshot(path, options) : find_server_tables(path, options);
}

} // namespace

PlannedTables::PlannedTables(const std::string& path, const SchemaSource& schema, const OpenOptions& options)
    : PlannedTables(tables_at(path, options), schema, options) {}

PlannedTables::PlannedTables(ServerTables stored, const SchemaSource& schema, const OpenOptions& options)
    : bind_(options.bind), stored_(std::move(stored)) {
    bind_.context = stored_.context;
    bind_.server_defaults = stored_.merge_tree_defaults;
    context_ = bind_.context;
    schema_ = read_schema(schema, bind_, [this](const std::string& database, const std::string& name) {
        return stored_definition({database, name});
    });
    if (stored_.only && !stored_.is_whole_server)
        open_given_table(options.trusts_schema);
    else
        open_only_table();
}

/// For one table's directory, a schema says how to read the parts, as it does for the other commands.
void PlannedTables::open_given_table(bool trusts_schema) {
    const ServerTable& given = stored_.tables[stored_.only.value_or(0)];
    TableSnapshot table = given.open();
    home_name_ = given.name;
    if (!schema_.files.empty()) {
        table.server_definition = trusts_schema ? nullptr : table.definition;
        table.server_definition_file = std::exchange(table.definition_file, {schema_.files.back()});
        BindOptions bind = bind_;
        bind.is_confirmed = trusts_schema || table.server_definition;
        table.definition = bind_table(definition_for(given.name, schema_), bind);
        table.has_given_definition = true;
        std::erase_if(table.unknowns, [](const Unknown& unknown) { return unknown.fact == Fact::definition; });
    }
    home_ = &add(TableIndexes(table), given.name);
    if (home_name_.database.empty())
        home_name_.database = table.definition->syntax.database;
}

void PlannedTables::open_only_table() {
    std::set<TableName> names;
    for (const ServerTable& table : stored_.tables)
        if (table.open && table.name.database != "system" &&
            !schema_.tables.has_removed(table.name.database, table.name.name))
            names.insert(table.name);
    for (const CreateTable& table : schema_.tables.tables())
        if (const ServerTable* same = find_stored({table.database, table.name}); stores_parts(table))
            names.insert(same != nullptr ? same->name : TableName{table.database, table.name});
    const std::optional<CreateTable> only = names.size() == 1 ? find_definition(*names.begin()) : std::nullopt;
    if (!only || only->fault || !stores_parts(*only))
        return;
    home_ = &indexes_of(*open(*only));
    home_name_ = *names.begin();
}

void PlannedTables::replace(const TableIndexes& original, TableIndexes table) {
    home_ = &tables_.emplace_front(std::move(table));
    for (auto& [name, opened] : opened_)
        if (opened == &original)
            opened = home_;
    resolved_.clear();
}

const TableIndexes& PlannedTables::indexes_of(const TableDefinition& table) const {
    return *std::ranges::find(tables_, &table, [](const TableIndexes& one) { return one.definition.get(); });
}

/// A name without a database is that of `default`, or else of the one database that has it.
const ServerTable* PlannedTables::find_stored(const TableName& name) const {
    std::vector<const ServerTable*> found;
    for (const ServerTable& table : stored_.tables) {
        if (table.name.name != name.name || table.name.database == "system")
            continue;
        if (table.name.database == (name.database.empty() ? "default" : name.database))
            return &table;
        if (name.database.empty() || table.name.database.empty())
            found.push_back(&table);
    }
    if (found.size() > 1)
        throw Error::usage("several databases have a table " + name.name,
                           "write the database before its name, or USE it");
    return found.empty() ? nullptr : found.front();
}

std::optional<CreateTable> PlannedTables::stored_definition(const TableName& name) const {
    const ServerTable* table = find_stored(name);
    if (table == nullptr || table->definition_file.path.empty())
        return std::nullopt;
    try {
        std::vector<CreateTable> defined = parse_create_tables(table->definition_file.read());
        // A dictionary is left out of those, and a file that was given as a schema may define further tables.
        const auto named = std::ranges::find(defined, name.name, &CreateTable::name);
        const auto stored = std::ranges::find_if(defined, stores_parts);
        CreateTable syntax = named != defined.end()    ? *named
                             : stored != defined.end() ? *stored
                             : defined.empty()         ? CreateTable{.engine = "Dictionary"}
                                                       : defined.front();
        syntax.database = table->name.database;
        syntax.name = table->name.name;
        return syntax;
    } catch (const Error& error) {
        throw error.in(table->definition_file.path);
    }
}

const ServerTable* PlannedTables::stored_parts(const TableName& name) const {
    const ServerTable* table = find_stored(name);
    if (table == nullptr || table->open)
        return table;
    const std::optional<CreateTable> view = stored_definition(name);
    const ServerTable* inner =
        view && view->is_view ? find_stored({view->database, ".inner_id." + view->uuid}) : nullptr;
    return inner != nullptr && inner->open ? inner : nullptr;
}

std::optional<CreateTable> PlannedTables::find_definition(const TableName& name) {
    if (const CreateTable* migrated = schema_.tables.find(name.database, name.name)) {
        CreateTable syntax = *migrated;
        if (const ServerTable* same = syntax.database.empty() ? find_stored(name) : nullptr)
            syntax.database = same->name.database;
        return syntax;
    }
    for (const SchemaFault& fault : schema_.faults)
        if (std::ranges::count(fault.subjects, name.name) != 0)
            throw Error(fault.error);
    return schema_.tables.has_removed(name.database, name.name) ? std::nullopt : stored_definition(name);
}

TableIndexes PlannedTables::load(const CreateTable& syntax) {
    const TableName name{syntax.database, syntax.name};
    const ServerTable* stored = stored_parts(name);
    if (stored == nullptr)
        return {name.text(), bind_table(syntax, bind_)};
    const bool is_migrated = schema_.tables.find(name.database, name.name) != nullptr;
    TableIndexes table =
        is_migrated ? migrated_table(stored->open(), bind_table(syntax, bind_)) : TableIndexes(stored->open());
    table.has_rows &= stored_.has_rows;
    return table;
}

TableIndexes& PlannedTables::add(TableIndexes table, const TableName& name) {
    for (const SchemaFault& fault : schema_.faults)
        if (std::ranges::count(fault.subjects, name.name) != 0)
            table.inexact.push_back("a statement that may change " + name.name +
                                    " is not followed: " + fault.error.message());
    TableIndexes& added = tables_.emplace_back(std::move(table));
    opened_[name] = &added;
    return added;
}

TableDefinitionPtr PlannedTables::open(const CreateTable& syntax) {
    const TableName name{syntax.database, syntax.name};
    const auto known = opened_.find(name);
    return known != opened_.end() ? known->second->definition : add(load(syntax), name).definition;
}

NamedSource PlannedTables::resolve(const std::string& database, const std::string& name) {
    const bool is_beside_home = database.empty() || home_name_.database.empty() || database == home_name_.database;
    if (home_ != nullptr && is_beside_home && !home_name_.name.empty() &&
        (name == home_name_.name || name == home_->definition->syntax.name))
        return {.table = home_->definition, .is_merge_tree = true};
    try {
        return SchemaCatalog::resolve(database.empty() ? home_name_.database : database, name);
    } catch (const Error& error) {
        // A plan for the given table is still of use beside another that is unavailable.
        if (home_ == nullptr || stored_.is_whole_server || !home_->has_data)
            throw;
        return {.table = table_of_columns({}, context_), .inexact = name + " cannot be opened: " + error.message()};
    }
}

void PlannedTables::scan(const TableDefinition& table, const Query& query, const std::vector<std::string>& columns,
                         const RowSink& sink) {
    const TableIndexes& indexes = indexes_of(table);
    indexes.require_rows("a subquery");
    if (!indexes.has_data || !indexes.inexact.empty() || indexes.is_reordered)
        throw Error::refused("the rows of " + indexes.name + " are unavailable, so a subquery on it is not computed");
    for (const std::string& name : columns)
        if (table.find_column(name) == nullptr && !hidden_column_type(name))
            throw Error::refused("a subquery that reads " + name + " is not computed");
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    std::erase_if(conjuncts, [](const ExprPtr& conjunct) { return !conjunct->type; });
    const ExprPtr condition =
        conjuncts.empty() ? truth_constant(true) : joined_by("and", std::move(conjuncts), query.scope);
    const Pruner pruner(*indexes.snapshot, condition, query.scope,
                        {.use_skip_indexes = indexes.unbuilt_indexes.empty()});
    std::vector<MarkRanges> ranges;
    uint64_t rows = 0;
    for (const Part& part : indexes.parts)
        for (const MarkRange& range : ranges.emplace_back(pruner.granules_to_read(part)))
            rows += part.granule_starts[range.end] - part.granule_starts[range.begin];
    if (rows > most_scanned_rows)
        throw Error::refused("a subquery that reads more than a billion rows is not computed");
    for (size_t part = 0; part < ranges.size(); ++part)
        if (!ranges[part].empty())
            read_marks(indexes.parts[part], table, ranges[part], columns, sink);
}

} // namespace parts
