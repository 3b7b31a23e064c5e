#include "lib/plan/workload/workload.h"

#include "formats/base/quoting.h"
#include "lib/sql/grammar.h"
#include "lib/sql/parser.h"

#include <algorithm>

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

PlannedQuery plan_query(PlannedTables& tables, const Workload& workload, const WorkloadQuery& query,
                        const PlanOptions& options) {
    Select select =
        parse_select(ScriptStatement{with_parameters(query.text, query.parameters), query.line, query.column});
    select.settings.insert(select.settings.begin(), query.session.begin(), query.session.end());
    const TableDefinitionPtr home = tables.home() != nullptr ? tables.home()->definition : nullptr;
    // A log is about many tables, so there an unknown name is simply another's.
    StatementOptions binding{options.version.value_or(version_26_10), options.settings,
                             query.database.empty() ? tables.database() : query.database, tables.context(),
                             workload.is_log ? nullptr : home};
    binding.context.now = options.now;
    try {
        BoundStatement statement = bind_statement(select, tables, binding);
        if (workload.is_lenient && home && std::ranges::count(statement.reads, home, &QueryRead::table) == 0)
            throw Error::usage("it does not read " + tables.home()->name);
        QueryPlan plan = plan_statement(tables, statement, {.compares_versions = !options.version});
        return {query, std::move(statement), std::move(plan)};
    } catch (Error& error) {
        if (error.file.empty() && !workload.file.empty() && !workload.is_lenient)
            error.cause = "the query at line " + std::to_string(query.line) + ": " + error.cause;
        throw;
    }
}

} // namespace

bool WorkloadQuery::is_satisfied_by(const QueryPlan& plan) const {
    const auto reads_it = [&](const Scan& scan) {
        return scan.stage != ReadStage::advance && scan.plan.chosen == expected;
    };
    return !plan.failure &&
           (!expected || *expected == plan.chosen.value_or("none") || std::ranges::any_of(plan.scans, reads_it));
}

void Workload::add(WorkloadQuery statement) {
    if (const std::string_view verb = other_verb(statement.text); !verb.empty())
        skipped.push_back({statement.line, statement.count, std::string(verb) + " is no query"});
    else
        queries.push_back(std::move(statement));
}

Workload parse_workload(std::string_view script, const std::string& file, QueryParameters parameters) try {
    Workload workload{.file = file};
    WorkloadQuery state{.parameters = std::move(parameters)};
    for (const ScriptStatement& statement : split_script(script)) {
        if (apply_session_statement(statement, state))
            continue;
        state.text = statement.text;
        state.line = statement.line;
        state.column = statement.column;
        state.expected = expectation_in(statement.comments);
        workload.add(state);
    }
    return workload;
} catch (const Error& error) {
    throw error.in(file);
}

std::vector<PlannedQuery> plan_workload(PlannedTables& tables, Workload& workload, const PlanOptions& options) {
    std::vector<PlannedQuery> planned;
    for (const WorkloadQuery& query : workload.queries) {
        try {
            planned.push_back(plan_query(tables, workload, query, options));
        } catch (const Error& error) {
            if (!workload.is_lenient || (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused))
                throw error.in(workload.file);
            workload.skipped.push_back({query.line, query.count, error.cause});
        }
    }
    std::ranges::stable_sort(workload.skipped, {}, &SkippedStatement::line);
    if (planned.empty()) {
        const auto& skipped = workload.skipped;
        const std::string why =
            skipped.empty() ? "" : "; line " + std::to_string(skipped[0].line) + " is skipped: " + skipped[0].reason;
        throw Error::usage("there is no query" + why, "give a SELECT statement that reads the table").in(workload.file);
    }
    return planned;
}

} // namespace parts
