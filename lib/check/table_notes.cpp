#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/table/changes/pending_work.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::string first_damage_text(const PartVerdict& verdict) {
    const auto found = std::ranges::find(verdict.findings, Severity::damage, &Finding::severity);
    return found->file.empty() ? found->cause : found->file + ": " + found->cause;
}

void note_leftover_parts(const CheckedTable& table, PartState state, std::vector<Finding>& findings) {
    const std::vector<size_t> positions = table.in_state(state);
    if (positions.empty())
        return;
    uint64_t bytes = 0;
    for (const size_t i : positions)
        bytes += space_held(table.found.parts[i].place);
    const bool is_covered = state == PartState::covered;
    Finding note{.kind = is_covered ? FindingKind::covered_parts : FindingKind::temporary_parts,
                 .remedy = is_covered
                               ? "none is needed: a server removes them once it has loaded the parts that cover them"
                               : "a server removes them when it starts",
                 .parts = table.entries_of(positions),
                 .bytes = bytes};
    note.cause = counted(positions.size(), is_covered ? "covered part" : "temporary part") +
                 (positions.size() == 1 ? " holds " : " hold ") + format_bytes(bytes) + ": " + join_first(note.parts);
    findings.push_back(std::move(note));
}

void note_broken_covered_parts(const CheckedTable& table, const BlockLedger& ledger, std::vector<Finding>& findings) {
    for (const size_t i : table.in_state(PartState::covered)) {
        if (!table.is_broken(i))
            continue;
        Finding& note = findings.emplace_back(judge_broken_part(table, ledger, i));
        note.kind = FindingKind::broken_covered_part;
        note.part = table.found.parts[i].entry;
        note.cause += " (" + first_damage_text(table.verdicts[i].value()) + ')';
    }
}

void note_only_copies(const CheckedTable& table, const BlockLedger& ledger, std::vector<Finding>& findings) {
    for (const size_t i : table.in_state(PartState::temporary))
        if (ledger.holds_only_copy(i))
            findings.push_back({.kind = FindingKind::only_copy,
                                .part = table.found.parts[i].entry,
                                .cause = "this temporary part is whole and holds the only copy of some of its " +
                                         counted(table.rows_in({i}), "row") + "; a server deletes it when it starts",
                                .remedy =
                                    "move it to detached/ first; attach it unless its INSERT was repeated, or its "
                                    "rows were dropped on purpose",
                                .rows_at_risk = true});
}

void note_pending_changes(const CheckedTable& table, std::vector<Finding>& findings) {
    for (const PendingWork& mutation : pending_mutations(table.found, table.changes))
        findings.push_back({.kind = FindingKind::pending_changes,
                            .file = mutation.name,
                            .cause = "it is pending on " + counted(mutation.parts, "part") + ": " + mutation.commands,
                            .remedy = "let a server finish it"});
    Finding patches{.kind = FindingKind::pending_changes, .remedy = "none is needed: queries and merges apply them"};
    for (const PendingWork& patch : patch_parts(table.found, table.changes))
        if (patch.parts != 0)
            patches.parts.push_back(patch.name);
    patches.cause = "the changes of lightweight UPDATE or DELETE statements wait in " +
                    counted(patches.parts.size(), "patch part") + ": " + join_first(patches.parts, 2);
    if (!patches.parts.empty())
        findings.push_back(std::move(patches));
}

/// The active parts that hold rows, to look a detached part up in.
class AttachedParts {
public:
    explicit AttachedParts(const CheckedTable& table) {
        for (const size_t i : table.in_state(PartState::active)) {
            const PartVerdict& verdict = table.verdicts[i].value();
            // DETACH leaves an empty part in the place of the one it takes.
            if (verdict.rows == 0)
                continue;
            parts_.push_back(&table.found.parts[i]);
            if (verdict.content && !verdict.is_broken)
                by_content_[to_hex(*verdict.content)] = table.found.parts[i].entry;
        }
    }

    /// Empty if none has the same files.
    [[nodiscard]] std::string twin_of(const PartVerdict& verdict) const {
        const auto found = verdict.content ? by_content_.find(to_hex(*verdict.content)) : by_content_.end();
        return found == by_content_.end() ? "" : found->second;
    }

    [[nodiscard]] std::vector<std::string> overlapping(const PartName& name) const {
        auto next = std::ranges::partition_point(parts_, [&](const FoundPart* part) {
            return std::tie(part->place.name.partition, part->place.name.min_block) <=
                   std::tie(name.partition, name.max_block);
        });
        std::vector<std::string> entries;
        for (; next != parts_.begin(); --next) {
            const FoundPart& part = **std::prev(next);
            if (part.place.name.partition != name.partition || part.place.name.max_block < name.min_block)
                break;
            entries.push_back(part.entry);
        }
        std::ranges::reverse(entries);
        return entries;
    }

private:
    std::vector<const FoundPart*> parts_;
    std::map<std::string, std::string> by_content_;
};

Finding detached_part_note(const FoundPart& part, const PartVerdict& verdict, const AttachedParts& attached) {
    Finding note{.kind = FindingKind::detached_part, .part = "detached/" + part.entry, .bytes = space_held(part.place)};
    const std::string twin = attached.twin_of(verdict);
    if (!twin.empty())
        note.parts = {twin};
    else if (part.has_name && verdict.rows != 0)
        note.parts = attached.overlapping(part.place.name);
    note.duplicates_rows = !note.parts.empty();
    note.cause = (verdict.rows ? counted(*verdict.rows, "row") + ", " : "") + format_bytes(*note.bytes) + "; ";
    if (!verdict.is_broken && !verdict.content) {
        note.cause += "it could not be opened";
        return note;
    }
    if (verdict.is_broken)
        note.cause += "it is broken (" + first_damage_text(verdict) + "); ";
    if (!twin.empty()) {
        note.cause += "attaching it would duplicate rows: " + twin + " has the same files";
        note.remedy = "unless the same rows were inserted twice, leave it detached";
    } else if (!note.parts.empty()) {
        note.cause += "attaching it would duplicate rows: its blocks lie in " + join_first(note.parts);
        note.remedy = "leave it detached, unless it was taken out before those parts were merged";
    } else {
        note.cause += "no active part has its blocks, so attaching it adds rows that the table lacks";
        note.remedy = verdict.is_broken
                          ? "parts salvage recovers what can be read"
                          : "to have them back, " +
                                std::string(part.reason.empty() ? "" : "take the prefix off its name and ") +
                                "run ALTER TABLE ... ATTACH PART " + quote(part.place.name.to_string());
    }
    return note;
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

void add_table_notes(const CheckedTable& table, const BlockLedger& ledger, std::vector<Finding>& findings) {
    if (table.found.projection.empty())
        note_missing_projections(table, findings);
    if (!table.found.is_whole || table.found.is_detached)
        return;
    note_leftover_parts(table, PartState::covered, findings);
    note_broken_covered_parts(table, ledger, findings);
    note_leftover_parts(table, PartState::temporary, findings);
    note_only_copies(table, ledger, findings);
    note_pending_changes(table, findings);
    const AttachedParts attached(table);
    for (const size_t i : table.in_state(PartState::detached))
        findings.push_back(detached_part_note(table.found.parts[i], table.verdicts[i].value(), attached));
}

} // namespace parts
