#include "cli/views/explain_views.h"
#include "cli/views/workload_views.h"

namespace parts::cli {
namespace {

std::string_view role_name(ProjectionRole role) {
    return role == ProjectionRole::read ? "read" : role == ProjectionRole::filter ? "filter" : "unused";
}

std::string_view stage_name(ReadStage stage) {
    return stage == ReadStage::main ? "main" : stage == ReadStage::set ? "set" : "advance";
}

void write_cost_fields(JsonWriter& json, const TableIndexes& table, const ProjectionCost& cost) {
    json.field("marks", cost.marks()).field("rows", cost.rows);
    json.field("projection_marks", cost.projection_marks).field("uncovered_marks", cost.uncovered_marks);
    json.key("uncovered_parts").begin_array();
    for (const UncoveredPart& part : cost.uncovered)
        json.value(table.parts[part.part].name.to_string());
    json.end().key("uncovered").begin_array();
    for (const UncoveredPart& part : cost.uncovered) {
        json.begin_object().field("name", table.parts[part.part].name.to_string());
        json.field("marks", part.marks).field("is_broken", part.broken).end();
    }
    json.end().field("estimated_marks_if_materialized", cost.marks_if_materialized);
}

void write_candidate(JsonWriter& json, const TableIndexes& table, const Candidate& candidate) {
    json.begin_object().field("name", candidate.name).field("type", candidate.is_aggregate ? "Aggregate" : "Normal");
    json.field("role", role_name(candidate.role)).field("hypothetical", candidate.hypothetical);
    if (candidate.cost)
        write_cost_fields(json, table, *candidate.cost);
    else
        json.key("marks").null();
    json.field("parts_excluded", candidate.parts_excluded).field("reason", candidate.reason);
    json.field("remedy", unless_empty(candidate.remedy)).end();
}

void write_plan_read(JsonWriter& json, const TableIndexes& table, const PlanRead& read, bool verbose) {
    json.begin_object().field("projection", unless_empty(read.projection)).field("parts", read.parts.size());
    json.field("marks", count_marks(read.parts)).field("rows", count_rows(read.parts));
    if (verbose) {
        json.key("ranges").begin_array();
        for (const PartRead& part : read.parts) {
            const std::string name = table.parts[part.part].name.to_string();
            for (const MarkRange& range : part.ranges)
                json.begin_object().field("part", name).field("begin", range.begin).field("end", range.end).end();
        }
        json.end();
    }
    json.end();
}

void write_scan_details(JsonWriter& json, const Scan& scan, bool verbose) {
    const TableIndexes& table = *scan.table;
    const Plan& plan = scan.plan;
    const UsedIndexes& uses = plan.uses;
    json.field("total_marks", plan.has_data ? std::optional(plan.total_marks) : std::nullopt);
    json.field("scans_table", plan.scans_table()).key("uses").begin_object().field("metadata", plan.is_from_metadata);
    json.field("partition_key", uses.partition_key).field("key_columns", uses.key_columns);
    json.field("projection_key_columns", uses.projection_key_columns).field("skip_indexes", uses.skip_indexes);
    json.field("projection_indexes", uses.projection_indexes).end().key("candidates").begin_array();
    for (const Candidate& candidate : plan.candidates)
        write_candidate(json, table, candidate);
    json.end().key("reads").begin_array();
    for (const PlanRead& read : plan.reads)
        write_plan_read(json, table, read, verbose);
    json.end().key("steps").begin_array();
    for (const PruningStep& step : plan.steps)
        json.begin_object().field("name", step.name).field("parts", step.parts).field("marks", step.marks).end();
    json.end();
}

void write_scan(JsonWriter& json, const Scan& scan, bool verbose) {
    const Plan& plan = scan.plan;
    json.begin_object().field("table", scan.table->name).field("stage", stage_name(scan.stage));
    json.field("chosen", plan.chosen).field("marks", plan.marks).field("base_marks", plan.base_marks);
    json.field("marks_read", plan.marks_read);
    write_scan_details(json, scan, verbose);
    json.field("exact", plan.inexact.empty()).end();
}

void write_plan_fields(JsonWriter& json, const PlannedQuery& planned, const QueryVerdict& verdict, bool verbose) {
    const QueryPlan& plan = planned.plan();
    json.field("query", planned.query.text).field("table", plan.table().name);
    json.field("chosen", plan.chosen).field("marks", plan.marks).field("base_marks", plan.base_marks);
    json.field("marks_read", plan.marks_read);
    write_scan_details(json, plan.scans[plan.lead], verbose);
    json.key("scans").begin_array();
    for (const Scan& scan : plan.scans)
        write_scan(json, scan, verbose);
    json.end().key("error");
    if (plan.failure)
        json.begin_object().field("code", plan.failure->code).field("cause", plan.failure->cause).end();
    else
        json.null();
    json.field("expected", planned.query.expected).field("ok", verdict.failures.empty());
    json.field("failures", verdict.failures).field("baseline_marks", verdict.baseline_marks);
    if (!planned.query.sample.empty())
        json.field("sampled_queries", planned.runs.size()).field("mean_marks", planned.mean_marks());
    json.field("exact", plan.inexact.empty()).field("inexact", plan.inexact).field("warnings", plan.warnings);
    const PlanSettings& settings = plan.scans[plan.lead].plan.settings;
    json.field("clickhouse_version", settings.version.text());
    json.key("assumed_settings").begin_object().field("use_query_condition_cache", 0).end();
}

void write_faults(JsonWriter& json, const GateReport& report) {
    json.key("rejected").begin_array();
    for (const auto& [query, error, names_unknown_table] : report.workload.rejected) {
        json.begin_object().field("file", unless_empty(query.file)).field("line", query.line);
        json.field("query", query.text).field("cause", error.message()).end();
    }
    json.end().field("migrations", report.migrations).key("migration_faults").begin_array();
    for (const SchemaFault& fault : report.schema_faults)
        json.begin_object()
            .field("file", fault.error.file)
            .field("line", fault.line)
            .field("cause", fault.error.cause)
            .end();
    json.end();
}

} // namespace

void print_plans_json(const GateReport& report, bool verbose) {
    const std::vector<PlannedQuery>& queries = report.workload.queries;
    JsonWriter json;
    json.begin_object();
    if (queries.size() == 1)
        write_plan_fields(json, queries.front(), report.verdicts.front(), verbose);
    else
        json.field("table", queries.empty() ? std::nullopt : std::optional(queries.front().plan().table().name));
    if (queries.size() != 1 || !queries.front().query.file.empty()) {
        json.key("queries").begin_array();
        for (size_t i = 0; i < queries.size(); ++i) {
            const WorkloadQuery& query = queries[i].query;
            json.begin_object()
                .field("file", unless_empty(query.file))
                .field("line", query.line)
                .field("count", query.count);
            write_plan_fields(json, queries[i], report.verdicts[i], verbose);
            json.end();
        }
        json.end();
    }
    write_skipped(json, report.workload);
    write_faults(json, report);
    json.field("passed", report.passes()).end();
}

} // namespace parts::cli
