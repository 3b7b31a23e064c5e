#include "lib/plan/catalog/schema.h"

#include "formats/storage/file.h"
#include "lib/plan/catalog/schema_catalog.h"
#include "lib/plan/catalog/server_checks.h"
#include "lib/query/statement.h"
#include "lib/sql/lexer.h"
#include "lib/sql/migration_text.h"

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t max_migration_bytes = uint64_t{64} << 20;

/// The tables as the statements so far have left them.
class MigratingCatalog final : public SchemaCatalog {
public:
    MigratingCatalog(MigratedSchema& schema, const MigratedSchema::Lookup& existing, const BindOptions& options)
        : schema_(schema), existing_(existing), options_(options) {
        context_ = options.context;
    }

    void scan(const TableDefinition& /*table*/, const Query& /*query*/, const std::vector<std::string>& /*columns*/,
              const RowSink& /*sink*/) override {
        throw Error::refused("a migration has no rows to read");
    }

private:
    std::optional<CreateTable> find_definition(const TableName& name) override {
        if (const CreateTable* table = schema_.find(name.database, name.name))
            return *table;
        return existing_ && !schema_.has_removed(name.database, name.name) ? existing_(name.database, name.name)
                                                                           : std::nullopt;
    }
    TableDefinitionPtr open(const CreateTable& syntax) override { return bind_table(syntax, options_); }

    MigratedSchema& schema_;
    const MigratedSchema::Lookup& existing_;
    const BindOptions& options_;
};

std::vector<std::string> first_names_of(std::string_view statement) {
    constexpr size_t most_names = 12;
    std::vector<std::string> names;
    Lexer lexer(statement);
    for (Token token = lexer.next(); token.kind != TokenKind::end && token.text != "(" && names.size() < most_names;
         token = lexer.next())
        if (token.kind == TokenKind::word || token.kind == TokenKind::quoted_name)
            names.emplace_back(token.kind == TokenKind::word ? token.text
                                                             : token.text.substr(1, token.text.size() - 2));
    return names;
}

class MigrationRunner {
public:
    MigrationRunner(const SchemaSource& source, const BindOptions& options, MigratedSchema::Lookup existing)
        : source_(source), options_(options), existing_(std::move(existing)), schema_{MigratedSchema(existing_)} {}

    Schema run() && {
        schema_.files = sql_files(source_.paths, true);
        for (const std::string& file : schema_.files) {
            try {
                for (const ScriptStatement& statement :
                     up_statements(with_variables(read_file(file, max_migration_bytes), source_.variables)))
                    run_statement({file, statement.line}, statement);
            } catch (const Error& error) {
                throw error.in(file);
            }
        }
        finish_waiting_queries();
        return std::move(schema_);
    }

private:
    struct Place {
        std::string file;
        size_t line = 1;
    };

    /// A definition whose query reads a table that is not known yet: dbt's models lie in no order.
    struct WaitingQuery {
        Place place;
        std::string query;
        bool gives_columns = false;
    };

    const Error& add_fault(const Place& place, Error error, std::vector<std::string> subjects = {}) {
        if (!error.cause.starts_with("line "))
            error.cause = "line " + std::to_string(place.line) + ": " + error.cause;
        error.kind = ErrorKind::usage;
        error.file = place.file;
        return schema_.faults.emplace_back(SchemaFault{std::move(error), place.line, std::move(subjects)}).error;
    }

    void run_statement(const Place& place, ScriptStatement statement) {
        MigrationStep step;
        try {
            require_no_variable(statement.text);
            statement.text = with_identifiers(statement.text, source_.parameters);
            step = schema_.tables.run(statement);
        } catch (const Error& error) {
            step = {StatementOutcome::malformed, error};
        }
        if (step.fault) {
            const bool is_unread = step.outcome != StatementOutcome::rejected;
            const Error& fault =
                add_fault(place, *step.fault, is_unread ? first_names_of(statement.text) : std::vector<std::string>{});
            for (CreateTable* table : step.changed)
                table->fault = table->fault ? std::make_shared<const Error>(fault) : nullptr;
        }
        for (CreateTable* table : step.changed) {
            SchemaEvent& event = schema_.events.emplace_back(SchemaEvent{place.file, place.line, table->name});
            for (const AlterCommand& command : step.commands)
                if (command.kind == AlterKind::drop_projection || command.kind == AlterKind::drop_index)
                    event.dropped.push_back(command.name);
            if (!table->fault && (step.creates || step.before))
                examine(place, *table, step);
        }
    }

    void examine(const Place& place, CreateTable& table, const MigrationStep& step) {
        const bool has_new_query = step.creates || (step.before && step.before->query != table.query);
        const bool gives_columns = table.columns.empty() && table.engine != "View" && table.target.empty();
        if (has_new_query && !table.query.empty() && !follow_query(place, table, gives_columns, false))
            waiting_.push_back({place, table.query, gives_columns});
        else if (std::ranges::count(waiting_, table.query, &WaitingQuery::query) == 0)
            check(place, table, step);
    }

    /// A fault that an earlier statement brought into a table is not blamed on the later ones.
    void check(const Place& place, CreateTable& table, const MigrationStep& step) {
        try {
            if (!table.fault)
                require_accepted_by_server(table, step, options_);
        } catch (const Error& error) {
            // A table that could not be planned on stays as it was, as it does on a server.
            if (step.before && !binds(table) && binds(*step.before)) {
                add_fault(place, error, {table.name});
                table = *step.before;
            } else if (reported_.insert(table.name + '\n' + error.cause).second) {
                add_fault(place, error);
            }
        }
    }

    [[nodiscard]] bool binds(const CreateTable& table) const try {
        return bind_table(table, options_) != nullptr;
    } catch (const Error&) {
        return false;
    }

    /// False if the query reads a table that is not known, unless this is the last try. A view with parameters has no
    /// columns until it is called.
    bool follow_query(const Place& place, CreateTable& table, bool gives_columns, bool is_last_try) {
        if (table.engine == "View" && table.query.find('{') != std::string::npos)
            return true;
        try {
            MigratingCatalog catalog(schema_.tables, existing_, options_);
            const DescribedStatement described = describe_statement(
                parse_select(table.query), catalog, {.database = table.database, .context = options_.context});
            if (!described.unknown_tables.empty() && !is_last_try)
                return false;
            if (!described.unknown_tables.empty())
                add_fault(place, Error::usage("there is no table " + described.unknown_tables.front(),
                                              "give every migration"));
            for (const SourceColumn& column : gives_columns ? described.columns : SourceColumns{})
                table.columns.push_back(
                    {column.name, column.type ? column.type->name : std::string(type_not_inferred)});
        } catch (const Error& error) {
            if (!is_last_try && reads_waiting_table(table))
                return false;
            if (error.kind != ErrorKind::usage && !gives_columns)
                return true;
            const Error& fault =
                add_fault(place, Error::usage("the query of " + table.name + ": " + error.cause, error.remedy));
            table.fault = gives_columns ? std::make_shared<const Error>(fault) : nullptr;
        }
        return true;
    }

    [[nodiscard]] bool reads_waiting_table(const CreateTable& reader) {
        return std::ranges::any_of(schema_.tables.tables(), [&](const CreateTable& table) {
            return &table != &reader && std::ranges::count(waiting_, table.query, &WaitingQuery::query) != 0 &&
                   reader.query.find(table.name) != std::string::npos;
        });
    }

    void finish_waiting_queries() {
        std::set<const CreateTable*> finished;
        for (bool is_last_try = false; !waiting_.empty();) {
            const size_t before = waiting_.size();
            for (size_t i = 0; i < waiting_.size();) {
                const WaitingQuery waiting = waiting_[i];
                std::list<CreateTable>& tables = schema_.tables.tables();
                const auto table = std::ranges::find_if(tables, [&](const CreateTable& one) {
                    return one.query == waiting.query && !(waiting.gives_columns && finished.contains(&one));
                });
                if (table != tables.end() && !follow_query(waiting.place, *table, waiting.gives_columns, is_last_try)) {
                    ++i;
                    continue;
                }
                waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(i));
                if (table != tables.end() && finished.insert(&*table).second)
                    check(waiting.place, *table, {});
            }
            is_last_try = waiting_.size() == before;
        }
    }

    const SchemaSource& source_;
    const BindOptions& options_;
    MigratedSchema::Lookup existing_;
    Schema schema_;
    std::vector<WaitingQuery> waiting_;
    std::set<std::string> reported_;
};

} // namespace

Schema read_schema(const SchemaSource& source, const BindOptions& options, MigratedSchema::Lookup existing) {
    return MigrationRunner(source, options, std::move(existing)).run();
}

} // namespace parts
