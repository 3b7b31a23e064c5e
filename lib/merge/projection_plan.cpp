#include "lib/merge/projection_plan.h"

#include "formats/base/workers.h"
#include "lib/build/layout.h"
#include "lib/build/projection_writer.h"
#include "lib/merge/merged_shape.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

// Must agree with ClickHouse's MergeTask (prepareProjectionsToMergeAndRebuild).

namespace parts {
namespace {

constexpr size_t parts_listed_per_set = 5;

/// For each source, its whole part of one projection.
using StoredProjection = std::vector<std::optional<Part>>;

Error different_sets(const FoundTable& found, const TableDefinition& table, const Sources& sources,
                     const std::vector<StoredProjection>& stored, const std::vector<std::string>& uneven) {
    std::map<std::vector<std::string>, std::vector<std::string>> parts_by_set;
    for (size_t source = 0; source < sources.size(); ++source) {
        std::vector<std::string> set;
        for (size_t i = 0; i < stored.size(); ++i)
            if (stored[i][source])
                set.push_back(table.projections[i].name);
        parts_by_set[set].push_back(sources[source]->name.to_string());
    }
    std::string cause = "the parts have different sets of projections (a broken one counts as absent):";
    for (auto& [set, names] : parts_by_set) {
        const size_t more = names.size() - std::min(names.size(), parts_listed_per_set);
        names.resize(names.size() - more);
        cause += fmt::format("\n    {}: {}{}", set.empty() ? "none" : join(set), join(names),
                             more == 0 ? "" : " and " + format_count(more) + " more");
    }
    std::string command = "parts materialize " + shell_quote(found.directory);
    if (found.data_root.empty() && !found.is_snapshot)
        command += " --schema " + shell_quote(found.definition_file.path);
    for (const std::string& name : uneven)
        command += " " + shell_quote("--projection=" + name);
    return Error::refused(cause, "add --setting materialize_projections_on_merge=1, or first run\n    " + command +
                                     " --in-place");
}

/// Such a column reads as defaults today, and as something else once it is given a default.
bool reads_absent_column(const TableDefinition& table, const ProjectionDefinition& projection, const Sources& sources) {
    return std::ranges::any_of(projection.parent_columns, [&](const NameAndType& column) {
        return table.find_column(column.name) != nullptr && std::ranges::none_of(sources, [&](const Part* source) {
                   return source->columns->find(column.name).has_value();
               });
    });
}

} // namespace

Sources ProjectionPlan::sources() const {
    Sources parts;
    for (const Part& part : stored)
        parts.push_back(&part);
    return parts;
}

std::vector<ProjectionPlan> plan_projections(const FoundTable& found, const TableDefinition& table,
                                             const Sources& sources, const RowRule& rule, bool reducing) {
    const std::string mode = table.settings.deduplicate_merge_projection_mode;
    const bool builds_missing =
        table.settings.materialize_projections_on_merge || std::ranges::any_of(sources, [](const Part* source) {
            return source->pending && source->pending->asks_for_projections;
        });
    // Under its default, `throw`, no such table can be made. So the server is older than 24.8, or told to act so, or
    // has another default out of sight. Projections that are kept do no harm on any of them.
    const bool is_mode_unknown =
        rule.engine != Engine::ordinary && !table.settings.is_stated("deduplicate_merge_projection_mode");
    const bool drops = rule.engine != Engine::ordinary && !is_mode_unknown && (mode == "drop" || mode == "throw");
    if (!table.projections.empty() && !rule.deduplicate_by.empty() && (mode == "throw" || mode == "ignore"))
        throw Error::refused("deduplicating would leave the projections with rows that the table has lost",
                             "add --setting deduplicate_merge_projection_mode=rebuild");
    // An empty part has no projections, and needs none.
    Sources filled = sources;
    std::erase_if(filled, [](const Part* source) { return source->rows == 0; });

    std::vector<StoredProjection> stored(table.projections.size(), StoredProjection(filled.size()));
    std::vector<std::string> uneven;
    for (size_t i = 0; i < stored.size(); ++i) {
        const ProjectionDefinition& projection = table.projections[i];
        parallel_for(filled.size(), [&](size_t source) {
            stored[i][source] =
                filled[source]->load_projection_if_whole(projection.name, projection.table->settings.index_granularity);
        });
        const auto is_there = [](const std::optional<Part>& part) { return part.has_value(); };
        if (!projection.commit_order && std::ranges::any_of(stored[i], is_there) &&
            !std::ranges::all_of(stored[i], is_there))
            uneven.push_back(projection.name);
    }
    if (!uneven.empty() && !builds_missing)
        throw different_sets(found, table, filled, stored, uneven);

    std::vector<ProjectionPlan> plans;
    for (size_t i = 0; i < stored.size() && !filled.empty(); ++i) {
        const ProjectionDefinition& projection = table.projections[i];
        ProjectionPlan plan{.definition = &projection};
        for (std::optional<Part>& part : stored[i])
            if (part)
                plan.stored.push_back(std::move(*part));
        const bool is_stale =
            has_pending_changes(sources) || (reducing && (mode != "ignore" || projection.stores_parent_offsets));
        if (plan.stored.empty() &&
            (drops || !((is_stale && !is_mode_unknown) || builds_missing || projection.commit_order)))
            continue;
        const bool can_merge =
            plan.stored.size() == filled.size() && !is_stale && !projection.stores_parent_offsets &&
            !reads_absent_column(table, projection, filled) &&
            std::ranges::all_of(plan.stored, [&](const Part& part) { return has_current_columns(projection, part); });
        if (drops || !can_merge) {
            plan.action = drops ? ProjectionAction::dropped : ProjectionAction::rebuilt;
            plan.stored.clear();
        }
        if (plan.action == ProjectionAction::rebuilt)
            require_buildable(projection);
        plans.push_back(std::move(plan));
    }
    return plans;
}

} // namespace parts
