#include "lib/plan/workload/planned_workload.h"

#include "lib/expr/cast.h"
#include "lib/plan/hypothetical/hypothetical_table.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// A log gives it in the server's zone, or with date_time_output_format as Unix seconds or in UTC.
int64_t unix_time_of(const std::string& event_time, const ExprContext& context) {
    Column text(simple_type(TypeId::String));
    text.push_bytes(event_time);
    return cast_column(text, date_time64_type(0, ""), context).values<int64_t>()[0];
}

class WorkloadPlanner {
public:
    WorkloadPlanner(PlannedTables& tables, const Workload& workload, const PlanOptions& options)
        : tables_(tables), workload_(workload), options_(options),
          result_{.skipped = workload.skipped, .is_log = workload.is_log} {}

    PlannedWorkload run() && {
        for (const WorkloadQuery& query : workload_.queries) {
            result_.has_several_files |= query.file != workload_.queries.front().file;
            add(query);
        }
        std::map<std::string, size_t> file_order;
        for (const auto& skipped : result_.skipped)
            file_order.try_emplace(skipped.file, file_order.size());
        std::ranges::stable_sort(result_.skipped, {}, [&](const SkippedStatement& one) {
            return std::pair(file_order.at(one.file), one.line);
        });
        for (const auto& [file, position] : file_order)
            result_.has_several_files |= !workload_.queries.empty() && file != workload_.queries.front().file;
        if (!result_.queries.empty() || !result_.rejected.empty())
            return std::move(result_);
        const SkippedStatement first = result_.skipped.empty() ? SkippedStatement{} : result_.skipped.front();
        const std::string why =
            first.reason.empty() ? "" : "; line " + std::to_string(first.line) + " is skipped: " + first.reason;
        throw Error::usage("there is no query" + why, "give a SELECT statement that reads the table").in(first.file);
    }

private:
    void add(const WorkloadQuery& query) {
        PlannedQuery planned{query};
        Error failure;
        for (const SampledQuery& one : query.sample.empty() ? std::vector{SampledQuery{query.text}} : query.sample) {
            try {
                planned.runs.push_back(plan_run(query, one, query.sample.size() <= 1));
            } catch (const Error& error) {
                if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                    throw;
                failure = error;
            }
        }
        if (planned.runs.empty())
            return set_aside(query, std::move(failure));
        if (query.sample.size() > 1)
            put_typical_first(planned);
        result_.queries.push_back(std::move(planned));
    }

    void set_aside(const WorkloadQuery& query, Error error) {
        if (workload_.is_lenient || (reads_no_parts_ && !query.expected && workload_.queries.size() > 1)) {
            result_.skipped.push_back({query.file, query.line, query.count, error.cause});
            return;
        }
        if (error.file.empty() && !query.file.empty() && !error.cause.starts_with("line "))
            error.cause = "the query at line " + std::to_string(query.line) + ": " + error.cause;
        result_.rejected.push_back({query, error.in(query.file), names_unknown_table_});
    }

    void put_typical_first(PlannedQuery& planned) {
        std::vector<PlannedRun>& runs = planned.runs;
        std::ranges::stable_sort(runs, {}, [](const PlannedRun& run) { return run.plan.marks; });
        double planned_share = 0;
        for (const PlannedRun& run : runs)
            planned_share += run.query.share;
        for (PlannedRun& run : runs)
            run.query.share /= planned_share;
        auto typical = runs.begin();
        for (double below = typical->query.share; below < 0.5; below += typical->query.share)
            ++typical;
        std::rotate(runs.begin(), typical, typical + 1);
        if (options_.finds_remedies)
            runs.front() = plan_run(planned.query, runs.front().query, true);
        planned.query.text = runs.front().query.text;
    }

    PlannedRun plan_run(const WorkloadQuery& query, const SampledQuery& one, bool is_shown) {
        reads_no_parts_ = names_unknown_table_ = false;
        require_no_variable(one.text);
        Select select =
            parse_select(ScriptStatement{with_parameters(one.text, query.parameters), query.line, query.column});
        select.settings.insert(select.settings.begin(), query.session.begin(), query.session.end());
        const TableDefinitionPtr home = tables_.home() != nullptr ? tables_.home()->definition : nullptr;
        // A log is about many tables, so there an unknown name is simply another's.
        StatementOptions binding{options_.version.value_or(version_26_10), options_.settings,
                                 query.database.empty() ? tables_.database() : query.database, tables_.context(),
                                 workload_.is_log ? nullptr : home};
        binding.context.now =
            options_.now || one.event_time.empty() ? options_.now : unix_time_of(one.event_time, tables_.context());
        BoundStatement statement = bind_statement(select, tables_, binding);
        if (workload_.is_lenient && home && std::ranges::count(statement.reads, home, &QueryRead::table) == 0)
            throw Error::usage("it does not read " + tables_.home()->name);
        names_unknown_table_ = statement.reads.empty() && !statement.unknown_tables.empty();
        if (names_unknown_table_)
            throw Error::usage("no table or view " + join(statement.unknown_tables) + " is known",
                               "check its spelling, and give its migration");
        reads_no_parts_ = statement.reads.empty() && statement.inexact.empty();
        QueryPlan plan = plan_statement(tables_, statement, {!options_.version, is_shown && options_.finds_remedies});
        return {one, std::move(statement), std::move(plan)};
    }

    PlannedTables& tables_;
    const Workload& workload_;
    const PlanOptions& options_;
    PlannedWorkload result_;
    // Why the last query had no plan.
    bool reads_no_parts_ = false, names_unknown_table_ = false;
};

} // namespace

std::optional<double> PlannedQuery::mean_marks() const {
    double mean = 0;
    for (const PlannedRun& run : runs)
        mean += run.query.share * static_cast<double>(run.plan.marks.value_or(0));
    return plan().marks ? std::optional(mean) : std::nullopt;
}

PlannedWorkload plan_workload(PlannedTables& tables, const Workload& workload, const PlanOptions& options) {
    return WorkloadPlanner(tables, workload, options).run();
}

void apply_what_if(PlannedTables& tables, const Workload& workload, const PlanOptions& options,
                   const std::vector<std::string>& definitions, uint64_t memory_limit) {
    if (definitions.empty())
        return;
    std::set<const TableIndexes*> read{tables.home()};
    if (tables.home() == nullptr) {
        read.clear();
        const PlannedWorkload planned = plan_workload(tables, workload, options);
        if (!planned.rejected.empty())
            throw Error(planned.rejected.front().error);
        for (const PlannedQuery& query : planned.queries)
            read.insert(&query.plan().table());
    }
    if (read.size() != 1)
        throw Error::usage("--what-if needs one table, and the queries read several",
                           "give that table's directory, or add the change to the schema as an ALTER");
    tables.replace(**read.begin(), hypothetical_table(**read.begin(), definitions, memory_limit));
}

} // namespace parts
