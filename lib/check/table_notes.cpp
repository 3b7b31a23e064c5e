#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

void note_leftover_parts(const CheckedTable& table, PartState state, const std::set<size_t>& noted_already,
                         std::vector<Finding>& findings) {
    std::vector<size_t> positions = table.in_state(state);
    std::erase_if(positions, [&](size_t i) { return noted_already.contains(i); });
    if (positions.empty())
        return;
    uint64_t bytes = 0;
    for (const size_t i : positions)
        bytes += space_held(table.found.parts[i].place);
    const bool is_covered = state == PartState::covered;
    Finding note{.kind = is_covered ? FindingKind::covered_parts : FindingKind::temporary_parts,
                 .remedy = is_covered
                               ? std::string(table.options.depth == CheckDepth::full
                                                 ? "none is needed: "
                                                 : "only a full check shows whether the table has their rows; ") +
                                     "a server removes them once it has loaded the parts that cover them"
                               : "a server removes them when it starts",
                 .parts = table.entries_of(positions),
                 .bytes = bytes};
    note.cause = counted(positions.size(), is_covered ? "covered part" : "temporary part") +
                 (positions.size() == 1 ? " holds " : " hold ") + format_bytes(bytes) + ": " + join_first(note.parts);
    findings.push_back(std::move(note));
}

void note_broken_covered_parts(const CheckedTable& table, const BlockCoverage& coverage,
                               std::vector<Finding>& findings) {
    for (const size_t i : table.in_state(PartState::covered)) {
        if (!table.is_broken(i))
            continue;
        Finding& note = findings.emplace_back(judge_broken_part(table, coverage, i));
        note.kind = FindingKind::broken_covered_part;
        note.part = table.found.parts[i].entry;
        note.cause += " (" + first_damage_text(table.verdicts[i].value()) + ')';
    }
}

void note_only_copies(const CheckedTable& table, const BlockCoverage& coverage, std::vector<Finding>& findings) {
    for (const size_t i : table.in_state(PartState::temporary))
        if (coverage.holds_only_copy(i))
            findings.push_back({.kind = FindingKind::only_copy,
                                .part = table.found.parts[i].entry,
                                .cause = "this temporary part is whole and holds the only copy of some of its " +
                                         counted(table.rows_in({i}), "row") + "; a server deletes it when it starts",
                                .remedy = "move it to detached/ first; the next check then compares its rows with the "
                                          "table's, and says how to bring them back",
                                .rows_at_risk = true});
}

void note_missing_projections(const CheckedTable& table, std::vector<Finding>& findings) {
    std::map<std::string, std::vector<size_t>> missing;
    std::vector<size_t> holders;
    for (size_t i = 0; i < table.found.parts.size(); ++i) {
        if (!table.found.parts[i].selected || !table.is_healthy(i) || table.verdicts[i].value().rows == 0)
            continue;
        holders.push_back(i);
        if (!table.definition)
            for (const std::string& name : table.verdicts[i].value().projections)
                missing[name];
    }
    if (table.definition)
        for (const ProjectionDefinition& projection : table.definition->projections)
            missing[projection.name];
    for (auto& [name, lacking] : missing) {
        const std::string& wanted = name;
        std::ranges::copy_if(holders, std::back_inserter(lacking), [&](size_t i) {
            return std::ranges::count(table.verdicts[i].value().projections, wanted) == 0;
        });
        if (lacking.empty())
            continue;
        Finding note{.kind = FindingKind::missing_projection, .projection = name, .parts = table.entries_of(lacking)};
        note.cause = "projection " + quote_name_if_needed(name) + " is not yet in " + counted(lacking.size(), "part") +
                     ": " + join_first(note.parts);
        note.remedy = "backfill it with ALTER TABLE ... MATERIALIZE PROJECTION " + quote_name_if_needed(name) +
                      ", or here in a copy of the parts";
        findings.push_back(std::move(note));
    }
}

} // namespace

void add_table_notes(const CheckedTable& table, const BlockCoverage& coverage, std::vector<Finding>& findings) {
    if (table.found.projection.empty())
        note_missing_projections(table, findings);
    if (!table.found.is_whole || table.found.is_detached)
        return;
    note_leftover_parts(table, PartState::covered, note_rows_of_covered_parts(table, findings), findings);
    note_broken_covered_parts(table, coverage, findings);
    note_leftover_parts(table, PartState::temporary, {}, findings);
    note_only_copies(table, coverage, findings);
    note_pending_changes(table, findings);
    note_detached_parts(table, findings);
}

} // namespace parts
