#include "lib/plan/workload.h"

#include "lib/sql/grammar.h"
#include "lib/sql/parser.h"

namespace parts {
namespace {

std::optional<std::string> expectation_in(const std::vector<std::string>& comments) {
    std::optional<std::string> expected;
    for (const std::string& comment : comments) {
        Lexer lexer(comment);
        if (to_lower_ascii(lexer.next().text) != "expect" || lexer.next().text != ":")
            continue;
        const std::string name = comment.substr(lexer.next().offset);
        expected = name.starts_with('`') ? TokenCursor(name).take_name() : name;
    }
    return expected;
}

/// Whether the statement is a USE, which changes nothing here, or a SET.
bool apply_session_statement(const ScriptStatement& statement, std::vector<Setting>& session) {
    TokenCursor in(statement.text, statement.line, statement.column);
    if (!in.accept("SET"))
        return in.at("USE");
    for (Setting& setting : grammar::settings(in)) {
        std::erase_if(session, [&](const Setting& earlier) { return earlier.name == setting.name; });
        session.push_back(std::move(setting));
    }
    in.expect_end();
    return true;
}

} // namespace

bool WorkloadQuery::is_satisfied_by(const Plan& plan) const {
    return !plan.failure && (!expected || *expected == plan.chosen.value_or("none"));
}

std::vector<WorkloadQuery> parse_workload(std::string_view script, const std::string& file) {
    try {
        std::vector<WorkloadQuery> queries;
        std::vector<Setting> session;
        for (const ScriptStatement& statement : split_script(script)) {
            if (apply_session_statement(statement, session))
                continue;
            Select select = parse_select(statement);
            select.settings.insert(select.settings.begin(), session.begin(), session.end());
            queries.push_back({statement.text, file, statement.line, select, expectation_in(statement.comments)});
        }
        if (queries.empty())
            throw Error::usage("there is no query", "give a SELECT statement");
        return queries;
    } catch (const Error& error) {
        throw error.in(file);
    }
}

Plan plan_workload_query(const TableIndexes& table, const Projections& projections, const WorkloadQuery& query,
                         const PlanOptions& options) {
    try {
        return plan_query(table, projections, query.select, options);
    } catch (Error& error) {
        if (!error.file.empty() || query.file.empty())
            throw;
        error.cause = "the query at line " + std::to_string(query.line) + ": " + error.cause;
        throw error.in(query.file);
    }
}

} // namespace parts
