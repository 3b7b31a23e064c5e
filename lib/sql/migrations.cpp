#include "lib/sql/migrations.h"

#include "lib/sql/grammar.h"

#include <algorithm>
#include <utility>

namespace parts {
namespace {

/// Whether the statement is of a kind that changes no table's definition.
bool changes_no_table(const TokenCursor& in) {
    constexpr std::string_view verbs[] = {"INSERT",   "SELECT",   "WITH",   "FROM",   "(",        "SET",     "SYSTEM",
                                          "OPTIMIZE", "TRUNCATE", "GRANT",  "REVOKE", "DELETE",   "UPDATE",  "SHOW",
                                          "DESCRIBE", "DESC",     "EXISTS", "KILL",   "BACKUP",   "RESTORE", "CHECK",
                                          "EXPLAIN",  "BEGIN",    "START",  "COMMIT", "ROLLBACK", "MOVE",    "UNDROP"};
    constexpr std::string_view changes[] = {"CREATE", "ALTER", "DROP", "ATTACH", "DETACH", "REPLACE", "EXCHANGE"};
    constexpr std::string_view objects[] = {"DATABASE", "FUNCTION",     "USER",     "ROLE",    "ROW",   "POLICY",
                                            "MASKING",  "QUOTA",        "SETTINGS", "PROFILE", "NAMED", "WORKLOAD",
                                            "RESOURCE", "DICTIONARIES", "LIVE",     "WINDOW"};
    const auto has = [&](const auto& words, size_t ahead) {
        return std::ranges::any_of(words, [&](std::string_view word) { return in.at(word, ahead); });
    };
    return has(verbs, 0) || (has(changes, 0) && has(objects, in.at("OR REPLACE", 1) ? 3 : 1));
}

} // namespace

MigrationStep MigratedSchema::run(const ScriptStatement& statement) {
    try {
        TokenCursor in(statement.text, statement.line, statement.column);
        follow(in);
    } catch (const Error& error) {
        step_.fault = error;
        if (step_.outcome != StatementOutcome::unknown)
            step_.outcome = StatementOutcome::malformed;
    }
    return std::exchange(step_, {});
}

void MigratedSchema::follow(TokenCursor& in) {
    if (in.accept("ALTER TABLE")) {
        alter(target_of(take_table_name(in)), [&] { return grammar::alter_commands(in); });
    } else if (in.accept("CREATE INDEX") || in.accept("DROP INDEX")) {
        change_index(in);
    } else if (in.accept("DROP DATABASE")) {
        drop_database(in);
    } else if (in.accept("DROP TABLE") || in.accept("DROP VIEW") || in.accept("DROP DICTIONARY") ||
               in.accept("DROP TEMPORARY TABLE")) {
        drop(in, false);
    } else if (in.accept("DETACH TABLE") || in.accept("DETACH VIEW") || in.accept("DETACH DICTIONARY")) {
        drop(in, true);
    } else if (in.accept("RENAME DATABASE")) {
        rename_database(in);
    } else if (in.accept("RENAME TABLE") || in.accept("RENAME DICTIONARY") || in.accept("RENAME")) {
        rename(in);
    } else if (in.accept("EXCHANGE TABLES")) {
        exchange(in);
    } else if (in.accept("USE")) {
        database_ = in.take_name();
    } else if (in.accept("CREATE DICTIONARY") || in.accept("CREATE OR REPLACE DICTIONARY") ||
               in.accept("REPLACE DICTIONARY") || in.accept("ATTACH DICTIONARY")) {
        // A query may read one like a table, so its name is kept.
        in.accept("IF NOT EXISTS");
        const auto [database, name] = take_table_name(in);
        create({.database = database, .name = name, .engine = "Dictionary"}, true);
    } else if (!changes_no_table(in)) {
        const bool replaces = !in.at("CREATE") || in.at("CREATE OR REPLACE");
        std::optional<CreateTable> table = grammar::create_table(in);
        if (table)
            return create(std::move(*table), replaces);
        step_.outcome = StatementOutcome::unknown;
        in.fail_expecting("a statement");
    }
}

const CreateTable* MigratedSchema::find(const std::string& database, const std::string& name) {
    const auto table = place_of({database, name});
    return table == tables_.end() ? nullptr : &*table;
}

bool MigratedSchema::has_removed(const std::string& database, const std::string& name) const {
    const auto [first, last] = removed_.equal_range(name);
    const auto is_it = [&](const auto& entry) {
        return entry.second == database || entry.second.empty() || database.empty();
    };
    return std::any_of(first, last, is_it);
}

std::vector<CreateTable> MigratedSchema::take_tables() && {
    std::erase_if(tables_,
                  [](const CreateTable& table) { return table.engine == "Dictionary" && table.columns.empty(); });
    return {std::make_move_iterator(tables_.begin()), std::make_move_iterator(tables_.end())};
}

void MigratedSchema::reject(std::string cause) {
    step_.outcome = StatementOutcome::rejected;
    step_.fault = Error::usage(std::move(cause), "give every migration, in the order in which it ran");
}

MigratedSchema::Name MigratedSchema::take_table_name(TokenCursor& in) const {
    auto [database, name] = grammar::qualified_name(in);
    if (in.accept("ON CLUSTER"))
        grammar::cluster_name(in);
    return {database.empty() ? database_ : database, name};
}

MigratedSchema::Place MigratedSchema::place_of(const Name& wanted) {
    auto best = tables_.end();
    const auto [first, last] = by_name_.equal_range(wanted.name);
    for (auto entry = first; entry != last; ++entry) {
        const std::string& database = entry->second->database;
        if (database == wanted.database)
            return entry->second;
        if ((database.empty() || wanted.database.empty()) && (best == tables_.end() || database == "default"))
            best = entry->second;
    }
    return best;
}

MigratedSchema::Place MigratedSchema::target_of(const Name& wanted, bool may_be_missing) {
    if (const auto table = place_of(wanted); table != tables_.end())
        return table;
    // A server's metadata file gives its table no name.
    if (tables_.size() == 1 && tables_.front().name == "_")
        return tables_.begin();
    if (existing_ && !has_removed(wanted.database, wanted.name))
        if (std::optional<CreateTable> table = existing_(wanted.database, wanted.name))
            return add(std::move(*table));
    if (!may_be_missing && wanted.database != "system")
        reject("there is no table " + wanted.name);
    return tables_.end();
}

MigratedSchema::Place MigratedSchema::add(CreateTable table) {
    const auto added = tables_.insert(tables_.end(), std::move(table));
    by_name_.emplace(added->name, added);
    return added;
}

void MigratedSchema::forget_name(Place table) {
    const auto [first, last] = by_name_.equal_range(table->name);
    by_name_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == table; }));
    removed_.emplace(table->name, table->database);
}

void MigratedSchema::give_name(Place table, const Name& name) {
    forget_name(table);
    table->database = name.database;
    table->name = name.name;
    by_name_.emplace(name.name, table);
    step_.changed.push_back(&*table);
}

void MigratedSchema::copy_structure(CreateTable& table) {
    const auto model = target_of({table.model_database.empty() ? database_ : table.model_database, table.model});
    if (model == tables_.end())
        return;
    table.columns = model->columns;
    table.constraints = model->constraints;
    table.fault = model->fault;
    if (table.engine.empty()) {
        table.engine = model->engine;
        table.engine_arguments = model->engine_arguments;
        table.ttl = model->ttl;
        table.settings.insert(table.settings.begin(), model->settings.begin(), model->settings.end());
    }
    if (!table.engine.ends_with("MergeTree"))
        return;
    table.indexes = model->indexes;
    table.projections = model->projections;
    table.partition_by = table.partition_by.empty() ? model->partition_by : table.partition_by;
    table.primary_key = table.primary_key || table.order_by ? table.primary_key : model->primary_key;
    table.order_by = table.order_by ? table.order_by : model->order_by;
    table.sample_by = table.sample_by ? table.sample_by : model->sample_by;
}

void MigratedSchema::create(CreateTable table, bool replaces) {
    table.database = table.database.empty() ? database_ : table.database;
    if (!table.model.empty() && table.columns.empty())
        copy_structure(table);
    const bool only_attaches = table.engine.empty() && table.query.empty() && table.columns.empty();
    if (auto detached =
            only_attaches ? detached_.extract(table.database + '.' + table.name) : decltype(detached_)::node_type())
        table = std::move(detached.mapped());
    auto place = place_of({table.database, table.name});
    if (place == tables_.end() || place->database != table.database || place->name == "_") {
        place = add(std::move(table));
    } else if (table.if_not_exists || only_attaches) {
        return;
    } else {
        if (!replaces)
            reject("the table " + table.name + " exists already");
        *place = std::move(table);
    }
    step_.creates = true;
    step_.changed.push_back(&*place);
}

void MigratedSchema::alter(Place table, const std::function<std::vector<AlterCommand>()>& read_commands) {
    if (table == tables_.end() || table->fault)
        return;
    step_.before = *table;
    step_.changed.push_back(&*table);
    try {
        step_.commands = read_commands();
        for (const AlterCommand& command : step_.commands)
            apply_alter(*table, command);
    } catch (const Error& error) {
        table->fault = std::make_shared<const Error>(error);
        step_.outcome = StatementOutcome::rejected;
        step_.fault = error;
    }
}

/// CREATE INDEX and DROP INDEX.
void MigratedSchema::change_index(TokenCursor& in) {
    AlterCommand command{.optional = in.accept("IF NOT EXISTS") || in.accept("IF EXISTS")};
    command.name = in.take_name();
    command.text = "INDEX " + command.name;
    in.expect("ON");
    alter(target_of(take_table_name(in)), [&] {
        command.kind = in.at_end() || in.at("SETTINGS") ? AlterKind::drop_index : AlterKind::add_index;
        if (command.kind == AlterKind::add_index)
            command.index = grammar::index_clause(in, command.name);
        return std::vector{command};
    });
}

void MigratedSchema::drop(TokenCursor& in, bool detaches) {
    const bool may_be_missing = in.accept("IF EXISTS");
    in.accept("IF EMPTY");
    for (bool more = true; more; more = in.accept(",")) {
        const Name name = take_table_name(in);
        const auto table = target_of(name, may_be_missing);
        if (table == tables_.end())
            continue;
        forget_name(table);
        if (detaches)
            detached_[name.database + '.' + name.name] = std::move(*table);
        tables_.erase(table);
    }
    while (in.accept("SYNC") || in.accept("NO DELAY") || in.accept("PERMANENTLY")) {
    }
    if (in.accept("SETTINGS"))
        grammar::settings(in);
    in.expect_end();
}

void MigratedSchema::drop_database(TokenCursor& in) {
    in.accept("IF EXISTS");
    const std::string database = in.take_name();
    for (auto table = tables_.begin(); table != tables_.end();) {
        if (table->database == database)
            forget_name(table);
        table = table->database == database ? tables_.erase(table) : std::next(table);
    }
}

void MigratedSchema::rename(TokenCursor& in) {
    for (bool more = true; more; more = in.accept(",")) {
        const bool may_be_missing = in.accept("IF EXISTS");
        const auto table = target_of(take_table_name(in), may_be_missing);
        in.expect("TO");
        const Name name = take_table_name(in);
        if (table == tables_.end())
            continue;
        if (const auto taken = place_of(name); taken != tables_.end() && taken->database == name.database)
            reject("the table " + name.name + " exists already");
        else
            give_name(table, name);
    }
}

void MigratedSchema::rename_database(TokenCursor& in) {
    const std::string from = in.take_name();
    in.expect("TO");
    const std::string to = in.take_name();
    for (auto table = tables_.begin(); table != tables_.end(); ++table)
        if (table->database == from)
            give_name(table, {to, table->name});
}

void MigratedSchema::exchange(TokenCursor& in) {
    for (bool more = true; more; more = in.accept(",")) {
        const Name first = take_table_name(in);
        in.expect("AND");
        const Name second = take_table_name(in);
        for (const auto& [table, name] : {std::pair{target_of(first), second}, std::pair{target_of(second), first}})
            if (table != tables_.end())
                give_name(table, name);
    }
}

} // namespace parts
