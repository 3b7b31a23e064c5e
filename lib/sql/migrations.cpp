#include "lib/sql/migrations.h"

#include "formats/base/error.h"
#include "lib/sql/grammar.h"

#include <algorithm>
#include <list>
#include <unordered_map>

namespace parts {
namespace {

struct NamedTable {
    std::string database, name;
};

/// The tables that the statements so far have left.
class MigratedSchema {
public:
    void run(TokenCursor& in) {
        if (in.accept("ALTER TABLE"))
            alter(in);
        else if (in.accept("CREATE INDEX") || in.accept("DROP INDEX"))
            change_index(in);
        else if (in.accept("DROP TABLE") || in.accept("DROP VIEW"))
            drop(in);
        else if (in.accept("RENAME TABLE"))
            rename(in);
        else if (in.accept("EXCHANGE TABLES"))
            exchange(in);
        else if (in.accept("USE"))
            database_ = in.take_name();
        else if (std::optional<CreateTable> table = grammar::create_table(in))
            create(std::move(*table));
    }

    std::vector<CreateTable> take_tables() && {
        return {std::make_move_iterator(tables_.begin()), std::make_move_iterator(tables_.end())};
    }

private:
    using Place = std::list<CreateTable>::iterator;

    NamedTable take_table_name(TokenCursor& in) const {
        auto [database, name] = grammar::qualified_name(in);
        if (in.accept("ON CLUSTER"))
            grammar::cluster_name(in);
        return {database.empty() ? database_ : database, name};
    }

    /// A name without a database matches one with any, since the script does not say in which it runs.
    Place find(const NamedTable& wanted) {
        auto best = tables_.end();
        const auto [first, last] = by_name_.equal_range(wanted.name);
        for (auto entry = first; entry != last; ++entry) {
            if (entry->second->database == wanted.database)
                return entry->second;
            if (entry->second->database.empty() || wanted.database.empty())
                best = entry->second;
        }
        // A server's metadata file gives its table no name.
        return best == tables_.end() && tables_.size() == 1 && tables_.front().name == "_" ? tables_.begin() : best;
    }

    void forget_name(Place table) {
        const auto [first, last] = by_name_.equal_range(table->name);
        by_name_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == table; }));
    }

    void give_name(Place table, const NamedTable& name) {
        forget_name(table);
        table->database = name.database;
        table->name = name.name;
        by_name_.emplace(name.name, table);
    }

    void copy_structure(CreateTable& table) {
        const auto model = find({table.model_database.empty() ? database_ : table.model_database, table.model});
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

    void create(CreateTable table) {
        table.database = table.database.empty() ? database_ : table.database;
        if (!table.model.empty() && table.columns.empty())
            copy_structure(table);
        const auto old = find({table.database, table.name});
        if (old == tables_.end() || old->database != table.database || old->name == "_") {
            const auto added = tables_.insert(tables_.end(), std::move(table));
            by_name_.emplace(added->name, added);
        } else if (!table.if_not_exists && (!table.engine.empty() || !table.query.empty())) {
            *old = std::move(table);
        }
    }

    /// A statement that cannot be followed spoils its own table, and no other.
    template <class ReadCommands>
    void apply(Place table, ReadCommands read_commands) {
        if (table == tables_.end() || table->fault)
            return;
        try {
            for (const AlterCommand& command : read_commands())
                apply_alter(*table, command);
        } catch (const Error& error) {
            table->fault = std::make_shared<const Error>(error);
        }
    }

    void alter(TokenCursor& in) {
        const auto table = find(take_table_name(in));
        apply(table, [&] { return grammar::alter_commands(in); });
    }

    /// CREATE INDEX and DROP INDEX.
    void change_index(TokenCursor& in) {
        AlterCommand command{.optional = in.accept("IF NOT EXISTS") || in.accept("IF EXISTS")};
        command.name = in.take_name();
        command.text = "INDEX " + command.name;
        in.expect("ON");
        apply(find(take_table_name(in)), [&] {
            command.kind = in.at_end() || in.at("SETTINGS") ? AlterKind::drop_index : AlterKind::add_index;
            if (command.kind == AlterKind::add_index)
                command.index = grammar::index_clause(in, command.name);
            return std::vector{command};
        });
    }

    void drop(TokenCursor& in) {
        in.accept("IF EXISTS");
        in.accept("IF EMPTY");
        for (bool more = true; more; more = in.accept(",")) {
            if (const auto table = find(take_table_name(in)); table != tables_.end()) {
                forget_name(table);
                tables_.erase(table);
            }
        }
    }

    void rename(TokenCursor& in) {
        for (bool more = true; more; more = in.accept(",")) {
            in.accept("IF EXISTS");
            const auto table = find(take_table_name(in));
            in.expect("TO");
            const NamedTable name = take_table_name(in);
            if (table != tables_.end())
                give_name(table, name);
        }
    }

    void exchange(TokenCursor& in) {
        const NamedTable first = take_table_name(in);
        in.expect("AND");
        const NamedTable second = take_table_name(in);
        for (const auto& [table, name] : {std::pair{find(first), second}, std::pair{find(second), first}})
            if (table != tables_.end())
                give_name(table, name);
    }

    std::list<CreateTable> tables_;
    std::unordered_multimap<std::string, Place> by_name_;
    std::string database_;
};

} // namespace

std::vector<CreateTable> run_migrations(const std::vector<ScriptStatement>& statements) {
    MigratedSchema schema;
    for (const ScriptStatement& statement : statements) {
        TokenCursor in(statement.text, statement.line, statement.column);
        schema.run(in);
    }
    return std::move(schema).take_tables();
}

} // namespace parts
