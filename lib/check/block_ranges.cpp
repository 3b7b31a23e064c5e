#include "lib/check/checked_table.h"
#include "lib/table/coverage.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::string block_range_text(int64_t first, int64_t last) {
    return first == last ? std::to_string(first) : std::to_string(first) + " to " + std::to_string(last);
}

/// Of these parts, sound ones that do not overlap and together hold the most blocks.
std::vector<size_t> best_sound_parts(const CheckedTable& table, std::vector<size_t> candidates) {
    std::erase_if(candidates, [&](size_t i) { return table.is_broken(i); });
    const std::vector<size_t> covering = find_covering(table.names_of(candidates));
    std::vector<size_t> uncovered;
    for (size_t i = 0; i < candidates.size(); ++i)
        if (covering[i] == i)
            uncovered.push_back(candidates[i]);
    std::vector<size_t> best = widest_disjoint_set(table.names_of(uncovered));
    for (size_t& position : best)
        position = uncovered[position];
    return best;
}

/// Who is known to have taken which block numbers. Unless a table is replicated, all its partitions and its mutations
/// draw on one counter, so a number that one has taken is in no other.
class BlockOwners {
public:
    explicit BlockOwners(const CheckedTable& table) {
        if (!table.definition || table.definition->engine.replicated)
            return;
        for (const FoundPart& part : table.found.parts)
            if (part.state == PartState::active || part.state == PartState::covered)
                for (const int64_t block : {part.place.name.min_block, part.place.name.max_block})
                    add(block, part.place.name.partition);
        for (const Mutation& mutation : table.found.mutations)
            add(mutation.number, {});
    }

    [[nodiscard]] bool are_foreign(int64_t first, int64_t last, std::string_view partition) const {
        auto owner = owners_.lower_bound(first);
        for (int64_t block = first; is_one_counter_ && owner != owners_.end(); ++block, ++owner) {
            if (owner->first != block || owner->second == partition)
                return false;
            if (block == last)
                return true;
        }
        return false;
    }

private:
    void add(int64_t block, std::string_view partition) {
        is_one_counter_ &= owners_.emplace(block, partition).first->second == partition;
    }

    std::map<int64_t, std::string_view> owners_;
    bool is_one_counter_ = true; ///< False where parts were copied in from elsewhere.
};

/// The blocks of a part that none of `inner`, which lie within it in order, holds.
std::vector<std::string> blocks_left_out(const PartName& outer, const std::vector<PartName>& inner,
                                         const BlockOwners& owners) {
    std::vector<std::string> gaps;
    int64_t next = outer.min_block;
    for (const PartName& name : inner) {
        if (name.min_block > next && !owners.are_foreign(next, name.min_block - 1, outer.partition))
            gaps.push_back(block_range_text(next, name.min_block - 1));
        if (name.max_block == outer.max_block)
            return gaps;
        next = name.max_block + 1;
    }
    gaps.push_back(block_range_text(next, outer.max_block));
    return gaps;
}

uint64_t rows_in_parts(const CheckedTable& table, const std::vector<size_t>& positions) {
    uint64_t rows = 0;
    for (const size_t i : positions)
        rows += table.verdicts[i] ? table.verdicts[i]->rows.value_or(0) : 0;
    return rows;
}

Finding judge_broken_part(const CheckedTable& table, size_t part, const std::vector<size_t>& covered,
                          const BlockOwners& owners) {
    const FoundPart& found = table.found.parts[part];
    const PartVerdict& verdict = table.verdicts[part].value();
    const std::vector<size_t> sources = best_sound_parts(table, covered);
    const std::vector<std::string> gaps = blocks_left_out(found.place.name, table.names_of(sources), owners);
    // Not every number's owner is known, so a gap is no loss if the rows add up.
    const bool rows_add_up = !sources.empty() && verdict.rows == rows_in_parts(table, sources);
    Finding finding{.kind = FindingKind::broken_part, .parts = table.entries_of(sources)};
    finding.rows_at_risk = !gaps.empty() && !rows_add_up && verdict.rows != 0;
    if (!*finding.rows_at_risk) {
        finding.cause =
            "the part is broken, but no rows are at risk: " +
            (sources.empty() ? "it has none" : "healthy parts on disk cover its blocks: " + join_first(finding.parts));
        finding.remedy = "with the server stopped, move the part away";
    } else {
        finding.cause = "the part is broken, and " +
                        (verdict.rows ? "its " + counted(*verdict.rows, "row is", "rows are") : "its rows are") +
                        " at risk: no healthy part on disk covers block " + join_first(gaps) +
                        (sources.empty() ? "" : "; the others are in " + join_first(finding.parts));
        finding.remedy = std::string("restore the part from a replica or a backup; failing that, ") +
                         (verdict.can_salvage ? "salvage what can be read, and " : "") +
                         "move it away with the server stopped";
        if (verdict.can_salvage && table.found.projection.empty())
            finding.commands.push_back(table.parts_command("salvage", found.place.directory) + " --output salvaged");
    }
    if (std::ranges::count(verdict.findings, FindingKind::broken_file, &Finding::kind) == 0)
        finding.remedy.insert(0, "its files are intact, so act only if the definition and --timezone are right: ");
    std::ranges::move(table.detach_commands(part, "broken"), std::back_inserter(finding.commands));
    return finding;
}

Finding judge_covered_part(const FoundPart& found, bool cover_is_broken) {
    return {.kind = FindingKind::broken_part,
            .cause = "the part is broken; " + found.covered_by +
                     (cover_is_broken ? " covers it, but is broken too" : " covers it, so no rows are at risk"),
            .remedy = cover_is_broken ? "restore either part" : "use the covering part",
            .parts = {found.covered_by},
            .rows_at_risk = cover_is_broken};
}

} // namespace

std::map<size_t, Finding> judge_broken_parts(const CheckedTable& table) {
    std::map<std::string, std::vector<size_t>> covered_by;
    std::set<std::string> broken_entries;
    for (size_t i = 0; i < table.found.parts.size(); ++i) {
        const FoundPart& part = table.found.parts[i];
        if (part.state == PartState::covered)
            covered_by[part.covered_by].push_back(i);
        else if (part.state == PartState::active && table.is_broken(i))
            broken_entries.insert(part.entry);
    }
    const BlockOwners owners(table);
    std::map<size_t, Finding> judgements;
    for (size_t i = 0; i < table.found.parts.size(); ++i) {
        const FoundPart& part = table.found.parts[i];
        if (table.is_broken(i) && part.state != PartState::detached)
            judgements[i] = part.state == PartState::covered
                                ? judge_covered_part(part, broken_entries.contains(part.covered_by))
                                : judge_broken_part(table, i, covered_by[part.entry], owners);
    }
    return judgements;
}

void find_intersecting_parts(const CheckedTable& table, std::vector<Finding>& findings) {
    const std::vector<size_t> active = table.in_state(PartState::active);
    const std::vector<Intersection> pairs = find_intersections(table.names_of(active), max_reported_intersections);
    std::set<size_t> involved;
    for (const Intersection& pair : pairs) {
        const std::string& first = table.found.parts[active[pair.first]].entry;
        const std::string& second = table.found.parts[active[pair.second]].entry;
        involved.insert({active[pair.first], active[pair.second]});
        findings.push_back({.kind = FindingKind::intersecting_parts,
                            .part = first,
                            .cause = "it intersects " + second + " in block " +
                                     block_range_text(pair.min_block, pair.max_block) + ", so the table does not load",
                            .remedy = "keep at most one of the two; the notes suggest a set to keep",
                            .parts = {second},
                            .shared_blocks = std::pair(pair.min_block, pair.max_block)});
    }
    if (involved.empty())
        return;
    const std::vector<size_t> kept = best_sound_parts(table, {involved.begin(), involved.end()});
    for (const size_t i : kept)
        involved.erase(i);
    const std::vector<size_t> others(involved.begin(), involved.end());
    Finding advice{.kind = FindingKind::parts_to_keep, .parts = table.entries_of(kept)};
    advice.cause = "of the intersecting parts, these are healthy, do not overlap and hold the most blocks: " +
                   (kept.empty() ? "none" : join_first(advice.parts));
    advice.remedy = "with the server stopped, move away " + join_first(table.entries_of(others)) +
                    "; rows that only they hold must be copied back by hand";
    for (const size_t i : others)
        std::ranges::move(table.detach_commands(i, "ignored"), std::back_inserter(advice.commands));
    findings.push_back(std::move(advice));
}

} // namespace parts
