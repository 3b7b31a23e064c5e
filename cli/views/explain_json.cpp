#include "cli/options/planning.h"
#include "cli/views/explain_views.h"

namespace parts::cli {
namespace {

std::string_view role_name(ProjectionRole role) {
    return role == ProjectionRole::read ? "read" : role == ProjectionRole::filter ? "filter" : "unused";
}

std::optional<std::string> unless_empty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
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
    json.field("total_marks", table.has_data ? std::optional(plan.total_marks) : std::nullopt)
        .key("candidates")
        .begin_array();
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
    write_scan_details(json, scan, verbose);
    json.field("exact", plan.inexact.empty()).end();
}

void write_plan_fields(JsonWriter& json, const Explanation& explanation, const PlannedQuery& planned) {
    const QueryPlan& plan = planned.plan;
    json.field("chosen", plan.chosen).field("marks", plan.marks).field("base_marks", plan.base_marks);
    json.field("marks_read", plan.marks_read);
    write_scan_details(json, plan.scans[plan.lead], explanation.verbose);
    json.key("scans").begin_array();
    for (const Scan& scan : plan.scans)
        write_scan(json, scan, explanation.verbose);
    json.end().key("error");
    if (plan.failure)
        json.begin_object().field("code", plan.failure->code).field("cause", plan.failure->cause).end();
    else
        json.null();
    json.field("expected", planned.query.expected).field("ok", explanation.dissatisfaction(planned).empty());
    json.field("exact", plan.inexact.empty()).field("inexact", plan.inexact).field("warnings", plan.warnings);
    const PlanSettings& settings = plan.scans[plan.lead].plan.settings;
    json.field("clickhouse_version", settings.version.text());
    json.key("assumed_settings").begin_object().field("use_query_condition_cache", 0).end();
}

} // namespace

void print_plans_json(const Explanation& explanation) {
    const std::vector<PlannedQuery>& queries = explanation.queries;
    JsonWriter json;
    json.begin_object().field("table", queries.front().plan.table().name);
    if (queries.size() == 1)
        write_plan_fields(json, explanation, queries.front());
    if (queries.size() > 1 || !explanation.workload.file.empty()) {
        json.key("queries").begin_array();
        for (const PlannedQuery& one : queries) {
            json.begin_object()
                .field("query", one.query.text)
                .field("line", one.query.line)
                .field("count", one.query.count);
            json.field("table", one.plan.table().name);
            write_plan_fields(json, explanation, one);
            json.end();
        }
        json.end();
    }
    write_skipped(json, explanation.workload);
    json.end();
}

} // namespace parts::cli
