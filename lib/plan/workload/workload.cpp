#include "lib/plan/workload/workload.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/storage/file.h"
#include "lib/sql/grammar.h"
#include "lib/sql/migration_text.h"

#include <algorithm>
#include <ranges>

namespace parts {
namespace {

struct Expectation {
    std::string name;
    size_t line = 1;
};

Error unchecked(const Expectation& expectation, const std::string& why) {
    return Error::usage("line " + std::to_string(expectation.line) + ": the expectation " + expectation.name + ' ' +
                            why,
                        "write one expectation above each SELECT");
}

void add_expectation(std::optional<Expectation>& known, const std::optional<Expectation>& more) {
    if (known && more && known->name != more->name)
        throw unchecked(*more, "is the second for its query");
    known = more ? more : known;
}

std::optional<Expectation> expectation_in(const ScriptComment& comment) {
    std::optional<Expectation> expected;
    for (const auto line : std::views::split(comment.text, '\n')) {
        const std::string text = comment_text({line.begin(), line.end()});
        Lexer lexer(text);
        if (to_lower_ascii(lexer.next().text) != "expect" || lexer.next().text != ":")
            continue;
        const std::string name = text.substr(lexer.next().offset);
        add_expectation(expected,
                        Expectation{name.starts_with('`') ? TokenCursor(name).take_name() : name, comment.line});
    }
    return expected;
}

/// Whether the statement is a USE or a SET, which then changes `state`.
bool apply_session_statement(const ScriptStatement& statement, WorkloadQuery& state) {
    constexpr std::string_view parameter_prefix = "param_";
    TokenCursor in(statement.text, statement.line, statement.column);
    if (in.accept("USE")) {
        state.database = in.take_name();
        return true;
    }
    if (!in.accept("SET"))
        return false;
    for (Setting& setting : grammar::settings(in)) {
        std::erase_if(state.session, [&](const Setting& earlier) { return earlier.name == setting.name; });
        if (setting.name.starts_with(parameter_prefix))
            state.parameters[setting.name.substr(parameter_prefix.size())] = setting.value;
        else
            state.session.push_back(std::move(setting));
    }
    in.expect_end();
    return true;
}

/// The first word of a statement that is clearly no query; otherwise empty, so that a misspelt SELECT is an error.
std::string_view other_verb(std::string_view text) {
    constexpr std::string_view verbs[] = {"INSERT",   "CREATE", "ALTER",  "DROP",   "RENAME", "EXCHANGE", "TRUNCATE",
                                          "OPTIMIZE", "DELETE", "UPDATE", "ATTACH", "DETACH", "SHOW",     "DESCRIBE",
                                          "DESC",     "EXISTS", "SYSTEM", "KILL",   "GRANT",  "REVOKE",   "BACKUP",
                                          "RESTORE",  "CHECK",  "SET",    "USE"};
    Lexer lexer(text);
    Token first = lexer.next();
    while (first.kind == TokenKind::comment)
        first = lexer.next();
    const auto* verb =
        std::ranges::find_if(verbs, [&](std::string_view one) { return equal_ignoring_case(one, first.text); });
    return verb == std::end(verbs) ? std::string_view() : *verb;
}

/// Cuts an INSERT or a CREATE down to the SELECT that it runs. False if it has none.
bool keep_only_select(WorkloadQuery& statement) {
    for (TokenCursor in(statement.text); !in.at_end();) {
        if (in.at("SELECT") || in.at("WITH") || in.at("( SELECT") || in.at("( WITH")) {
            advance_place(std::string_view(statement.text).substr(0, in.peek().offset), statement.line,
                          statement.column);
            statement.text = statement.text.substr(in.peek().offset);
            return true;
        }
        in.at("(") ? void(in.take_parenthesized()) : void(in.take());
    }
    return false;
}

} // namespace

std::string WorkloadQuery::place() const {
    return (file.empty() ? "" : file + ", ") + "line " + std::to_string(line);
}

void Workload::add(WorkloadQuery statement) {
    if (const std::string_view verb = other_verb(statement.text); !verb.empty())
        skipped.push_back({statement.file, statement.line, statement.count, std::string(verb) + " is no query"});
    else
        queries.push_back(std::move(statement));
}

void Workload::add_script(std::string_view script, const std::string& file, QueryParameters parameters) try {
    std::vector<ScriptComment> comments;
    const std::vector<ScriptStatement> statements = split_script(script, &comments);
    std::vector<std::optional<Expectation>> expectations(statements.size() + 1);
    for (const ScriptComment& comment : comments)
        add_expectation(expectations[comment.statement], expectation_in(comment));
    WorkloadQuery state{.file = file, .parameters = std::move(parameters)};
    for (size_t i = 0; i < statements.size(); ++i) {
        const std::optional<Expectation>& expected = expectations[i];
        if (apply_session_statement(statements[i], state)) {
            add_expectation(expectations[i + 1], expected);
            continue;
        }
        state.text = statements[i].text;
        state.line = statements[i].line;
        state.column = statements[i].column;
        state.expected = expected ? std::optional(expected->name) : std::nullopt;
        const std::string_view verb = other_verb(state.text);
        if (expected && !verb.empty() && !((verb == "INSERT" || verb == "CREATE") && keep_only_select(state)))
            throw unchecked(*expected, "stands at a statement that is no query");
        add(state);
    }
    // In a file of one query, it can mean no other.
    const std::optional<Expectation>& last = expectations.back();
    const bool has_one_query = std::ranges::count(queries, file, &WorkloadQuery::file) == 1;
    if (last && (!has_one_query || queries.back().expected))
        throw unchecked(*last, "has no query below it");
    if (last)
        queries.back().expected = last->name;
} catch (const Error& error) {
    throw error.in(file);
}

Workload read_query_files(const std::vector<std::string>& paths, const Variables& variables,
                          const QueryParameters& parameters) {
    Workload workload;
    for (const std::string& file : sql_files(paths, false))
        workload.add_script(with_variables(read_file(file == "-" ? "/dev/stdin" : file), variables), file, parameters);
    return workload;
}

} // namespace parts
