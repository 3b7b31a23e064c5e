#include "lib/plan/workload.h"

#include "lib/sql/parser.h"
#include "lib/sql/token_cursor.h"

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

} // namespace

bool WorkloadQuery::is_satisfied_by(const Plan& plan) const {
    return !plan.failure && (!expected || *expected == plan.chosen.value_or("none"));
}

std::vector<WorkloadQuery> parse_workload(std::string_view script, const std::string& file) {
    try {
        std::vector<WorkloadQuery> queries;
        for (const ScriptStatement& statement : split_script(script))
            queries.push_back(
                {statement.text, file, statement.line, parse_select(statement), expectation_in(statement.comments)});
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
