#include "lib/plan/gate/regression.h"

#include "formats/storage/file.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

using Plans = std::vector<const Plan*>;

/// The reads of one table, before and now.
struct TableReads {
    Plans before, now;
};

/// Something that spares a read: its kind, and its name if it has one.
using Use = std::pair<std::string, std::string>;

/// The migrations may name no database where a snapshot does.
std::string bare_name(const std::string& table) {
    return table.substr(table.find('.') + 1);
}

bool has_data(const Plans& plans) {
    return std::ranges::all_of(plans, &Plan::has_data);
}

uint64_t marks_read_by(const Plans& plans, bool after_projection_indexes) {
    uint64_t marks = 0;
    for (const Plan* plan : plans)
        marks += (after_projection_indexes && plan->marks_read ? plan->marks_read : plan->marks).value_or(0);
    return marks;
}

/// False where a projection index picks rows that a snapshot does not have.
bool knows_marks_read(const Plans& plans) {
    return std::ranges::all_of(
        plans, [](const Plan* plan) { return plan->marks_read || plan->uses.projection_indexes.empty(); });
}

/// A projection that could still serve is not lost: a server passes it over only for a cheaper one.
std::multiset<Use> uses_of(const Plans& plans) {
    std::multiset<Use> uses;
    for (const Plan* plan : plans) {
        const auto add = [&](const std::string& kind, const std::vector<std::string>& names) {
            for (const std::string& name : names)
                uses.emplace(kind, name);
        };
        if (plan->is_from_metadata)
            uses.emplace("the parts' metadata", "");
        else if (plan->chosen && !plan->chosen->starts_with('_'))
            uses.emplace("the projection", *plan->chosen);
        for (const Candidate& candidate : plan->candidates)
            if (candidate.could_serve && plan->chosen && candidate.name != plan->chosen)
                uses.emplace("the projection", candidate.name);
        if (!plan->uses.partition_key.empty())
            uses.emplace("the partition key", "");
        add("the key column", plan->uses.key_columns);
        add(plan->chosen.value_or("") + "'s key column", plan->uses.projection_key_columns);
        add("the index", plan->uses.skip_indexes);
        add("the projection index", plan->uses.projection_indexes);
    }
    return uses;
}

std::vector<Use> lost_uses(const TableReads& reads) {
    if (std::ranges::all_of(reads.now, &Plan::is_from_metadata))
        return {};
    const std::multiset<Use> before = uses_of(reads.before);
    const std::multiset<Use> now = uses_of(reads.now);
    const auto is_of_replaced_projection = [&](const Use& use) {
        const auto is_its_key = [&](const Plan* plan) {
            return use.first == plan->chosen.value_or("") + "'s key column";
        };
        return use.first.ends_with("'s key column") && std::ranges::none_of(reads.now, is_its_key);
    };
    std::vector<Use> lost;
    for (auto use = before.begin(); use != before.end(); use = before.upper_bound(*use))
        if (now.count(*use) < std::min(before.count(*use), reads.now.size()) && !is_of_replaced_projection(*use))
            lost.push_back(*use);
    return lost;
}

std::string text_of(const std::vector<Use>& uses) {
    std::vector<std::string> texts;
    for (const auto& [kind, name] : uses)
        texts.push_back(name.empty() ? kind : kind + ' ' + name);
    return join(texts, " or ");
}

/// The last statement that dropped something lost, else the last of a new migration that changed one of the tables.
std::string blame(const std::map<std::string, std::vector<Use>>& lost, const Schema& schema, const Baseline& baseline) {
    const SchemaEvent* changing = nullptr;
    for (auto event = schema.events.rbegin(); event != schema.events.rend(); ++event) {
        const auto uses = lost.find(event->table);
        if (uses == lost.end())
            continue;
        for (const auto& [kind, name] : uses->second)
            if (std::ranges::count(event->dropped, name) != 0)
                return fmt::format("; {}, line {} drops {}", event->file, event->line, name);
        if (changing == nullptr && !baseline.migrations.empty() &&
            !baseline.migrations.contains(base_name(event->file)))
            changing = &*event;
    }
    return changing == nullptr
               ? ""
               : fmt::format("; {}, line {} changes {}", changing->file, changing->line, changing->table);
}

} // namespace

std::string regression_of(const QueryPlan& plan, const BaselineQuery& earlier, double tolerance_percent,
                          const Schema& schema, const Baseline& baseline) {
    std::map<std::string, TableReads> tables;
    for (const BaselineScan& scan : earlier.scans)
        tables[bare_name(scan.table)].before.push_back(&scan.plan);
    for (const Scan& scan : plan.scans)
        tables[bare_name(scan.table->name)].now.push_back(&scan.plan);

    std::map<std::string, std::vector<Use>> lost;
    std::vector<Use> all_lost;
    bool loses_without_data = false;
    bool scans_new_table = false;
    bool scanned_before = false;
    uint64_t before = 0;
    uint64_t now = 0;
    for (const auto& [name, reads] : tables) {
        const std::vector<Use>& uses = lost[name] = lost_uses(reads);
        all_lost.insert(all_lost.end(), uses.begin(), uses.end());
        scanned_before |= std::ranges::any_of(reads.before, &Plan::scans_table);
        if (!has_data(reads.before) || !has_data(reads.now)) {
            loses_without_data |= !uses.empty();
            scans_new_table |= reads.before.empty() && std::ranges::any_of(reads.now, &Plan::scans_table);
            continue;
        }
        const bool knows_rows = knows_marks_read(reads.before) && knows_marks_read(reads.now);
        const uint64_t was = marks_read_by(reads.before, knows_rows);
        const uint64_t is = marks_read_by(reads.now, knows_rows);
        before += was;
        now += is;
        loses_without_data |=
            !knows_rows && is >= was && std::ranges::count(uses, "the projection index", &Use::first) != 0;
    }
    const bool replaces_table = std::ranges::any_of(tables, [](const auto& table) { return table.second.now.empty(); });
    std::vector<std::string> findings;
    if (static_cast<double>(now) * 100 > static_cast<double>(before) * (100 + tolerance_percent))
        findings.push_back(
            fmt::format("it reads {}, against {} in the baseline", counted(now, "mark"), format_count(before)));
    if (scans_new_table && replaces_table && !scanned_before)
        findings.emplace_back("it now scans a table that it did not read in the baseline");
    if (!all_lost.empty() && (loses_without_data || !findings.empty()))
        findings.push_back("it no longer uses " + text_of(all_lost));
    return findings.empty() ? "" : join(findings, ", and ") + blame(lost, schema, baseline);
}

std::optional<uint64_t> marks_of(const BaselineQuery& earlier) {
    Plans plans;
    for (const BaselineScan& scan : earlier.scans)
        plans.push_back(&scan.plan);
    return has_data(plans) ? std::optional(marks_read_by(plans, true)) : std::nullopt;
}

} // namespace parts
