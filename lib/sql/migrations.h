#pragma once

#include "formats/base/error.h"
#include "lib/sql/alter.h"
#include "lib/sql/parser.h"

#include <functional>
#include <list>
#include <unordered_map>

namespace parts {

class TokenCursor;

enum class StatementOutcome : uint8_t {
    followed,  ///< Or passed over, since it changes no definition.
    rejected,  ///< A server would fail it, for a name that is missing or taken.
    unknown,   ///< It starts like no statement.
    malformed, ///< It defines, drops or renames a table, and cannot be parsed.
};

/// What one statement did.
struct MigrationStep {
    StatementOutcome outcome = StatementOutcome::followed;
    std::optional<Error> fault; ///< Unless it was followed.
    /// The tables and views that it created, altered or renamed. They stay valid until the next statement.
    std::vector<CreateTable*> changed;
    bool creates = false;
    // Of an ALTER.
    std::optional<CreateTable> before;
    std::vector<AlterCommand> commands;
};

/// The tables and views that a sequence of statements has left. It follows CREATE, ATTACH, DETACH, ALTER, DROP, RENAME,
/// EXCHANGE and USE. An ALTER that cannot be followed sets the `fault` of its own table, and of no other.
class MigratedSchema {
public:
    using Lookup = std::function<std::optional<CreateTable>(const std::string& database, const std::string& name)>;

    /// `existing` gives the tables that are older than the first statement. It may be empty.
    explicit MigratedSchema(Lookup existing = {}) : existing_(std::move(existing)) {}

    MigrationStep run(const ScriptStatement& statement);

    /// A name without a database matches one with any, since a script does not say in which it runs. Null if none does.
    [[nodiscard]] const CreateTable* find(const std::string& database, const std::string& name);
    /// Whether a statement has dropped a table of this name, or renamed it.
    [[nodiscard]] bool has_removed(const std::string& database, const std::string& name) const;
    [[nodiscard]] std::list<CreateTable>& tables() { return tables_; }
    std::vector<CreateTable> take_tables() &&;

private:
    struct Name {
        std::string database, name;
    };
    using Place = std::list<CreateTable>::iterator;

    void follow(TokenCursor& in);
    void reject(std::string cause);
    Name take_table_name(TokenCursor& in) const;
    Place place_of(const Name& wanted);
    /// Also looks among the existing tables, and rejects the statement if there is none and `may_be_missing` is false.
    Place target_of(const Name& wanted, bool may_be_missing = false);
    Place add(CreateTable table);
    void forget_name(Place table);
    void give_name(Place table, const Name& name);
    void copy_structure(CreateTable& table);

    void create(CreateTable table, bool replaces);
    void alter(Place table, const std::function<std::vector<AlterCommand>()>& read_commands);
    void change_index(TokenCursor& in);
    void drop(TokenCursor& in, bool detaches);
    void drop_database(TokenCursor& in);
    void rename(TokenCursor& in);
    void rename_database(TokenCursor& in);
    void exchange(TokenCursor& in);

    Lookup existing_;
    std::list<CreateTable> tables_;
    std::unordered_multimap<std::string, Place> by_name_;
    std::unordered_multimap<std::string, std::string> removed_; ///< The databases, by the table's name.
    std::unordered_map<std::string, CreateTable> detached_;     ///< By database and name.
    std::string database_;
    MigrationStep step_;
};

} // namespace parts
