#include "lib/check/checked_table.h"
#include "lib/table/coverage.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

std::string block_range_text(int64_t first, int64_t last) {
    return first == last ? std::to_string(first) : std::to_string(first) + " to " + std::to_string(last);
}

/// A part that bears another partition's name has nothing to do with that partition's parts.
std::vector<size_t> without_misnamed(const CheckedTable& table, std::vector<size_t> positions) {
    std::erase_if(positions, [&](size_t i) { return table.verdicts[i] && table.verdicts[i]->placement.is_misnamed; });
    return positions;
}

Finding judge_covered_part(const CheckedTable& table, const FoundPart& found) {
    const auto cover = std::ranges::find(table.found.parts, found.covered_by, &FoundPart::entry);
    const bool cover_is_broken = cover != table.found.parts.end() && table.is_broken(cover - table.found.parts.begin());
    return {.kind = FindingKind::broken_part,
            .cause = "the part is broken; " + found.covered_by +
                     (cover_is_broken ? " covers it, but is broken too" : " covers it, so no rows are at risk"),
            .remedy = cover_is_broken ? "restore either part" : "use the covering part",
            .parts = {found.covered_by},
            .rows_at_risk = cover_is_broken};
}

std::string remedy_for_rows_at_risk(const PartVerdict& verdict) {
    const std::string restore = "restore the part from a replica or a backup; failing that, with the server stopped, ";
    if (verdict.recovery == Recovery::sorting)
        return restore + "write its rows again in order, and put the result in its place";
    if (verdict.recovery == Recovery::salvage)
        return restore + (verdict.reads_whole ? "salvage it, which saves every row" : "salvage what can be read") +
               ", and put the result in its place";
    return restore + "move it away";
}

} // namespace

std::vector<size_t> widest_parts(const CheckedTable& table, const std::vector<size_t>& candidates) {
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

BlockCoverage::BlockCoverage(const CheckedTable& table) : table_(table) {
    std::ranges::merge(table.in_state(PartState::active), table.in_state(PartState::covered),
                       std::back_inserter(attached_));
    if (!table.definition || table.definition->engine.replicated)
        return;
    const auto add = [&](int64_t block, std::string_view partition) {
        is_one_counter_ &= owners_.emplace(block, partition).first->second == partition;
    };
    for (const size_t i : attached_) {
        const PartName& name = table.found.parts[i].place.name;
        add(name.min_block, name.partition);
        add(name.max_block, name.partition);
    }
    for (const Mutation& mutation : table.found.mutations)
        add(mutation.number, {});
}

std::span<const size_t> BlockCoverage::partition_of(const PartName& name) const {
    const auto partition = [&](size_t i) -> const std::string& { return table_.found.parts[i].place.name.partition; };
    return {std::ranges::lower_bound(attached_, name.partition, {}, partition),
            std::ranges::upper_bound(attached_, name.partition, {}, partition)};
}

bool BlockCoverage::are_foreign(int64_t first, int64_t last, std::string_view partition) const {
    auto owner = owners_.lower_bound(first);
    for (int64_t block = first; is_one_counter_ && owner != owners_.end(); ++block, ++owner) {
        if (owner->first != block || owner->second == partition)
            return false;
        if (block == last)
            return true;
    }
    return false;
}

std::vector<std::string> BlockCoverage::blocks_left_out(const PartName& outer, const std::vector<size_t>& inner) const {
    std::vector<std::string> gaps;
    int64_t next = outer.min_block;
    for (const PartName& name : table_.names_of(inner)) {
        if (name.min_block > next && !are_foreign(next, name.min_block - 1, outer.partition))
            gaps.push_back(block_range_text(next, name.min_block - 1));
        if (name.max_block >= outer.max_block)
            return gaps;
        next = name.max_block + 1;
    }
    gaps.push_back(block_range_text(next, outer.max_block));
    return gaps;
}

BlockCoverage::Cover BlockCoverage::cover_of(size_t part) const {
    const PartName& name = table_.found.parts[part].place.name;
    const PartVerdict& verdict = table_.verdicts[part].value();
    const auto min_block = [&](size_t i) { return table_.found.parts[i].place.name.min_block; };
    const std::span<const size_t> partition = partition_of(name);
    Cover cover;
    if (!verdict.placement.is_misnamed)
        std::copy_if(std::ranges::lower_bound(partition, name.min_block, {}, min_block),
                     std::ranges::upper_bound(partition, name.max_block, {}, min_block),
                     std::back_inserter(cover.covered), [&](size_t i) {
                         const FoundPart& other = table_.found.parts[i];
                         return i != part && other.state == PartState::covered && name.covers(other.place.name);
                     });
    std::ranges::copy_if(cover.covered, std::back_inserter(cover.sources),
                         [&](size_t i) { return table_.is_healthy(i); });
    cover.sources = widest_parts(table_, cover.sources);
    // Not every number's owner is known, so a gap is no loss if the rows add up.
    if (verdict.rows != table_.rows_in(cover.sources) && verdict.rows != 0)
        cover.gaps = blocks_left_out(name, cover.sources);
    return cover;
}

bool BlockCoverage::holds_only_copy(size_t part) const {
    const FoundPart& found = table_.found.parts[part];
    if (!found.has_name || !table_.is_healthy(part) || table_.verdicts[part]->rows.value_or(0) == 0)
        return false;
    const PartName& name = found.place.name;
    // An INSERT gets its block number only when it is committed.
    const bool has_blocks = !found.entry.starts_with("tmp_insert_");
    std::vector<size_t> overlapping;
    for (const size_t i : partition_of(name)) {
        const PartName& other = table_.found.parts[i].place.name;
        if (table_.verdicts[i] && table_.verdicts[i]->content == table_.verdicts[part]->content && !table_.is_broken(i))
            return false;
        if (has_blocks && !table_.is_broken(i) && other.min_block <= name.max_block &&
            other.max_block >= name.min_block)
            overlapping.push_back(i);
    }
    overlapping = widest_parts(table_, overlapping);
    return !blocks_left_out(name, overlapping).empty() && table_.rows_in(overlapping) != table_.verdicts[part]->rows;
}

Finding judge_broken_part(const CheckedTable& table, const BlockCoverage& coverage, size_t part) {
    const FoundPart& found = table.found.parts[part];
    if (found.state == PartState::covered)
        return judge_covered_part(table, found);
    const PartVerdict& verdict = table.verdicts[part].value();
    const auto [covered, sources, gaps] = coverage.cover_of(part);
    Finding finding{
        .kind = FindingKind::broken_part, .parts = table.entries_of(sources), .rows_at_risk = !gaps.empty()};
    if (gaps.empty()) {
        finding.cause = "the part is broken, but no rows are at risk: " +
                        (verdict.rows == 0 ? "it has none"
                                           : "healthy parts on disk cover its blocks: " + join_first(finding.parts));
        finding.remedy = "with the server stopped, move the part away";
    } else {
        finding.cause = "the part is broken, and " +
                        (verdict.rows ? "its " + counted(*verdict.rows, "row is", "rows are") : "its rows are") +
                        " at risk: no healthy part " +
                        (table.found.why_unknown(Fact::all_parts) != nullptr ? "in sight" : "on disk") +
                        " covers block " + join_first(gaps) +
                        (sources.empty() ? "" : "; the others are in " + join_first(finding.parts));
        finding.remedy = remedy_for_rows_at_risk(verdict);
    }
    if (table.definition != nullptr && table.definition->engine.replicated && table.is_live())
        finding.remedy = "move the part away, and this replica fetches it from another; salvage it only if none has it";
    if (verdict.is_partly_unreadable())
        finding.remedy = "make all its files readable, and check again";
    else if (!verdict.has(FindingKind::broken_file) && !verdict.has(FindingKind::wrong_marks))
        finding.remedy.insert(0, "its files are intact, so act only if the definition is right: ");
    return finding;
}

Conflict settle_intersections(const CheckedTable& table, const std::vector<size_t>& active) {
    const std::vector<size_t> named = without_misnamed(table, active);
    std::set<size_t> involved;
    for (const Intersection& pair : find_intersections(table.names_of(named), max_reported_intersections))
        involved.insert({named[pair.first], named[pair.second]});
    Conflict conflict;
    std::ranges::copy_if(involved, std::back_inserter(conflict.kept), [&](size_t i) { return !table.is_broken(i); });
    conflict.kept = widest_parts(table, conflict.kept);
    std::ranges::set_difference(involved, conflict.kept, std::back_inserter(conflict.others));
    return conflict;
}

void find_intersecting_parts(const CheckedTable& table, std::vector<Finding>& findings) {
    const std::vector<size_t> active = without_misnamed(table, table.in_state(PartState::active));
    for (const Intersection& pair : find_intersections(table.names_of(active), max_reported_intersections)) {
        const std::string& second = table.found.parts[active[pair.second]].entry;
        findings.push_back({.kind = FindingKind::intersecting_parts,
                            .part = table.found.parts[active[pair.first]].entry,
                            .cause = "it intersects " + second + " in block " +
                                     block_range_text(pair.min_block, pair.max_block) + ", so the table does not load",
                            .remedy = "keep at most one of the two; the notes suggest a set to keep",
                            .parts = {second},
                            .shared_blocks = std::pair(pair.min_block, pair.max_block)});
    }
    const auto [kept, others] = settle_intersections(table, active);
    if (others.empty())
        return;
    Finding advice{.kind = FindingKind::parts_to_keep, .parts = table.entries_of(kept)};
    advice.cause = "of the intersecting parts, these are healthy, do not overlap and hold the most blocks: " +
                   (kept.empty() ? "none" : join_first(advice.parts));
    advice.remedy = "with the server stopped, move away " + join_first(table.entries_of(others));
    findings.push_back(std::move(advice));
}

} // namespace parts
