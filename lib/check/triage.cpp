#include "formats/base/workers.h"
#include "lib/check/checked_table.h"
#include "lib/scan/definition_fit.h"
#include "lib/table/storage_check.h"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace parts {
namespace {

struct PartJob {
    CheckedTable* table;
    size_t part;
    CheckDepth depth;
    CheckContext check_context;
};

/// A mutation that cannot be read may do anything.
bool may_remove_names(const ParsedMutation& mutation) {
    return mutation.obstacle || std::ranges::any_of(mutation.commands, [](const AlterCommand& command) {
               return command.kind == AlterKind::rename_column || command.kind == AlterKind::drop_column ||
                      command.kind == AlterKind::clear_column || command.kind == AlterKind::drop_projection;
           });
}

CheckContext check_context_of(const CheckedTable& table, const FoundPart& part) {
    const TableSnapshot& found = table.found;
    // Mutations pass over the parts that are not active, and so leave old names in them.
    const bool is_behind = part.state != PartState::active || found.is_detached;
    const std::span<const ParsedMutation> pending = table.changes.mutations_on(part.place.name);
    const bool may_have_changed = is_behind || found.why_unknown(Fact::pending_changes) != nullptr ||
                                  (found.definition && found.definition->engine.replicated);
    return {.zone_is_assumed = found.zone_source == ZoneSource::this_machine,
            .columns_may_change = may_have_changed || std::ranges::any_of(pending, may_remove_names),
            .types_may_change = may_have_changed || !pending.empty() || found.has_given_definition};
}

/// `depth_of(part)` gives nothing for a part to leave alone.
template <class DepthOf>
void add_jobs(CheckedTable& table, std::vector<PartJob>& jobs, DepthOf depth_of) {
    for (size_t i = 0; i < table.found.parts.size(); ++i)
        if (const std::optional<CheckDepth> depth = depth_of(i))
            jobs.push_back({&table, i, *depth, check_context_of(table, table.found.parts[i])});
}

/// The parts asked about get the full check, and so do detached ones, since a note may offer their rows.
void add_first_jobs(CheckedTable& table, std::vector<PartJob>& jobs) {
    const bool has_work_in_flight = table.found.server_is_running();
    add_jobs(table, jobs, [&](size_t i) -> std::optional<CheckDepth> {
        if (const std::set<std::string>& only = table.options.only; table.is_subject(i))
            return only.empty() || only.contains(table.found.parts[i].entry) ? table.options.depth : CheckDepth::sizes;
        if (!table.found.is_whole || (table.found.parts[i].state == PartState::temporary && has_work_in_flight))
            return std::nullopt;
        const bool is_detached = table.found.parts[i].state == PartState::detached;
        return is_detached && table.options.only.empty() ? table.options.depth : CheckDepth::sizes;
    });
}

/// The parts that a broken or an intersecting one covers are about to be relied on.
void add_fallback_jobs(CheckedTable& table, std::vector<PartJob>& jobs) {
    const std::vector<size_t> active = table.in_state(PartState::active);
    std::set<std::string> troubled;
    for (const size_t i : active)
        if (table.is_broken(i))
            troubled.insert(table.found.parts[i].entry);
    for (const size_t i : table.found.is_whole ? settle_intersections(table, active).others : std::vector<size_t>())
        troubled.insert(table.found.parts[i].entry);
    add_jobs(table, jobs, [&](size_t i) -> std::optional<CheckDepth> {
        const FoundPart& part = table.found.parts[i];
        if (part.state == PartState::covered && troubled.contains(part.covered_by) && !table.is_subject(i) &&
            (table.options.depth == CheckDepth::full || !table.verdicts[i]))
            return table.options.depth;
        return std::nullopt;
    });
}

void run_part_jobs(std::vector<PartJob> jobs, const CheckOptions& options) {
    // Only a rough weight: the check itself reports a part that cannot be measured.
    std::vector<uint64_t> weights(jobs.size(), 1);
    if (options.progress)
        parallel_for(jobs.size(), [&](size_t i) {
            if (jobs[i].depth == CheckDepth::full)
                weights[i] += space_held(jobs[i].table->found.parts[jobs[i].part].place);
        });
    const uint64_t total = std::accumulate(weights.begin(), weights.end(), uint64_t{0});
    std::atomic<uint64_t> done = 0;
    std::vector<PartVerdict> verdicts(jobs.size());
    parallel_for(jobs.size(), [&](size_t i) {
        auto& [table, part, depth, check_context] = jobs[i];
        std::atomic<uint64_t> told = 0;
        if (options.progress)
            check_context.advance = [&](double share) {
                const auto bytes = static_cast<uint64_t>(share * static_cast<double>(weights[i]));
                told += bytes;
                options.progress(done += bytes, total);
            };
        verdicts[i] = check_part(table->found.parts[part].place, table->definition, depth, check_context);
        if (options.progress)
            options.progress(done += weights[i] - std::min<uint64_t>(told, weights[i]), total);
    });
    for (size_t i = 0; i < jobs.size(); ++i) {
        CheckedTable& table = *jobs[i].table;
        table.is_gone[jobs[i].part] = verdicts[i].is_gone;
        table.verdicts[jobs[i].part] = verdicts[i].is_gone ? std::nullopt : std::optional(std::move(verdicts[i]));
    }
}

std::optional<Error> reason_for_doubt(const std::vector<TableReport>& reports) {
    if (std::ranges::any_of(reports, &TableReport::has_unreadable_files))
        return Error::unreadable("some files could not be read, and so were not checked",
                                 "run as the user that owns the data, and look at the disk");
    for (const TableReport& report : reports)
        if (report.doubt)
            return report.doubt;
    return std::nullopt;
}

} // namespace

CheckVerdict verdict_on(const std::vector<TableReport>& reports) {
    return {std::ranges::any_of(reports, [](const TableReport& report) { return report.count(Severity::damage) != 0; }),
            reason_for_doubt(reports)};
}

std::vector<TableReport> check_tables(const std::vector<TableSnapshot>& tables, const CheckOptions& options) {
    std::ranges::for_each(tables, require_fit_with_some_part);
    std::vector<CheckedTable> checked;
    checked.reserve(tables.size());
    for (const TableSnapshot& table : tables)
        checked.push_back({table, table.definition_of_places(), options, TableChanges(table),
                           std::vector<std::optional<PartVerdict>>(table.parts.size()),
                           std::vector<bool>(table.parts.size())});
    for (const auto add_round : {add_first_jobs, add_fallback_jobs}) {
        std::vector<PartJob> jobs;
        for (CheckedTable& table : checked)
            add_round(table, jobs);
        run_part_jobs(std::move(jobs), options);
    }
    const std::vector<StorageFindings> per_table = check_storage(tables, options.depth == CheckDepth::full);
    std::vector<TableReport> reports;
    reports.reserve(checked.size());
    for (size_t i = 0; i < checked.size(); ++i) {
        reports.push_back(report_on(checked[i], per_table[i]));
        if (options.on_checked)
            options.on_checked(checked[i], reports.back());
    }
    return reports;
}

} // namespace parts
