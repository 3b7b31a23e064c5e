#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/table/coverage.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// Whether writing the part again, from its own rows, takes this fault away.
bool is_mended_by_writing(const Finding& finding) {
    return finding.severity() == Severity::damage && finding.kind != FindingKind::invalid_sign &&
           finding.kind != FindingKind::inconvertible_value && finding.kind != FindingKind::undeclared_column;
}

/// Whether a part is better off without the file.
bool is_stray_file(const Finding& finding) {
    return finding.kind == FindingKind::unlisted_file || finding.kind == FindingKind::broken_table_file;
}

/// Works out, for one table, which parts go and which are written again. A part that goes uncovers older ones, which
/// may need the same in their turn.
class RepairPlanner {
public:
    RepairPlanner(const CheckedTable& table, const BlockLedger& ledger, const RepairSite& site)
        : table_(table), ledger_(ledger), site_(site), parts_(table.found.parts), fates_(parts_.size()) {
        for (const FoundPart& part : parts_)
            next_block_ = std::max({next_block_, part.place.name.max_block, part.place.name.mutation});
        for (const Mutation& mutation : table.found.mutations)
            next_block_ = std::max(next_block_, mutation.number);
    }

    void plan(std::vector<Finding>& findings) {
        if (!definition_is_suspect())
            while (settle_active_parts()) {
            }
        for (size_t i = 0; i < parts_.size(); ++i)
            if (parts_[i].state != PartState::detached || table_.found.is_detached)
                positions_.emplace(parts_[i].entry, i);
        // The finding that sums up a part's faults comes last, and gets the part's repairs.
        for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding)
            attach(*finding);
    }

private:
    enum class Fate : uint8_t { open, stays, replaced, goes };

    /// A given definition that no part fits is more likely wrong than all of them.
    [[nodiscard]] bool definition_is_suspect() const {
        const auto fits = [&](size_t i) {
            const std::optional<PartVerdict>& verdict = table_.verdicts[i];
            return verdict && verdict->rows != 0 &&
                   (verdict->has(FindingKind::broken_file) ||
                    std::ranges::count(verdict->findings, Severity::damage, &Finding::severity) == 0);
        };
        const std::vector<size_t> active = table_.in_state(PartState::active);
        return table_.found.has_given_definition && active.size() > 1 && std::ranges::none_of(active, fits);
    }

    [[nodiscard]] std::vector<size_t> active_parts() const {
        std::vector<size_t> present;
        for (size_t i = 0; i < parts_.size(); ++i)
            if ((parts_[i].state == PartState::active || parts_[i].state == PartState::covered) && !table_.is_gone[i] &&
                fates_[i] != Fate::goes)
                present.push_back(i);
        const std::vector<size_t> covering = find_covering(table_.names_of(present));
        std::vector<size_t> active;
        for (size_t i = 0; i < present.size(); ++i)
            if (covering[i] == i || (table_.found.is_detached && table_.is_subject(present[i])))
                active.push_back(present[i]);
        return active;
    }

    /// Whether any part went.
    bool settle_active_parts() {
        const size_t gone = gone_;
        const std::vector<size_t> active = active_parts();
        if (table_.found.is_whole && !table_.found.is_detached) {
            const auto [kept, others] = settle_intersections(table_, active);
            for (const size_t i : others)
                set_aside(i, "ignored", "it intersects other parts", overlapping(i, kept), for_intersections_);
        }
        for (const size_t i : active) {
            if (fates_[i] != Fate::open || !table_.verdicts[i])
                continue;
            fates_[i] = Fate::stays;
            if (!table_.verdicts[i]->is_partly_unreadable())
                table_.is_broken(i) ? repair_broken_part(i) : repair_derived_files(i);
        }
        return gone_ != gone;
    }

    [[nodiscard]] std::vector<size_t> overlapping(size_t part, std::vector<size_t> others) const {
        std::erase_if(others, [&](size_t i) { return !parts_[i].place.name.intersects(parts_[part].place.name); });
        return others;
    }

    /// Those of an uncovered part belong to the finding about the part that covered it.
    std::vector<Repair>& repairs_of(size_t part) {
        return by_part_[parts_[part].state == PartState::covered ? parts_[part].covered_by : parts_[part].entry];
    }

    void mark_gone(size_t part) {
        fates_[part] = Fate::goes;
        ++gone_;
    }

    void set_aside(size_t part, std::string_view prefix, const std::string& reason,
                   const std::vector<size_t>& stand_ins, std::vector<Repair>& repairs) {
        Repair repair{.reason = parts_[part].entry + ": " + reason,
                      .subject = site_.to_detached(parts_[part], prefix),
                      .only_if_broken = prefix == "broken"};
        if (repair.subject.to.empty())
            return;
        for (const size_t i : stand_ins)
            repair.stand_ins.push_back(parts_[i].place.directory);
        repairs.push_back(std::move(repair));
        mark_gone(part);
    }

    void repair_broken_part(size_t part) {
        const PartVerdict& verdict = *table_.verdicts[part];
        const BlockLedger::Cover cover = ledger_.cover_of(part);
        if (verdict.rows == 0) {
            // An empty part stands for rows that were dropped, which must not come back.
            for (const size_t i : cover.covered)
                set_aside(i, "covered-by-broken", "an empty part has replaced it", {}, repairs_of(part));
            return set_aside(part, "broken", "it is broken, and has no rows", {}, repairs_of(part));
        }
        if (cover.gaps.empty())
            return set_aside(part, "broken", "it is broken, and older parts hold its rows", cover.sources,
                             repairs_of(part));
        if (verdict.prospect == Prospect::nothing)
            return set_aside(part, "broken", "it is broken, and no row of it can be saved", {}, repairs_of(part));
        if (table_.definition == nullptr)
            return;
        const bool needs_sorting = verdict.prospect == Prospect::sorting;
        Repair repair = rebuilding(part, needs_sorting ? RepairAction::rewrite : RepairAction::salvage, "it is broken");
        if (is_replicated())
            repair.subject = site_.to_detached(parts_[part], "broken"); // The replica then fetches it.
        if (needs_sorting || verdict.placement.is_misnamed)
            repair.fresh_block = ++next_block_;
        if (!repair.subject.to.empty()) {
            take_covered_parts(part, cover, repair);
            fates_[part] = Fate::replaced;
            if (repair.fresh_block != 0 || repair.leaves_staged)
                mark_gone(part);
        }
        repairs_of(part).push_back(std::move(repair));
    }

    void take_covered_parts(size_t part, const BlockLedger::Cover& cover, Repair& repair) {
        for (const size_t i : repair.leaves_staged ? std::vector<size_t>() : cover.covered) {
            if (table_.is_broken(i)) {
                set_aside(i, "broken", "it is broken, and so is the part that covers it", {}, repairs_of(part));
            } else if (Move move = site_.to_detached(parts_[i], "covered-by-broken"); !move.to.empty()) {
                repair.covered.push_back(std::move(move));
                mark_gone(i);
            }
        }
        repair.covered_rows = repair.covered.empty() ? 0 : table_.rows_in(cover.sources);
    }

    /// The part's own rows and files are sound.
    void repair_derived_files(size_t part) {
        const PartVerdict& verdict = *table_.verdicts[part];
        const bool needs_index =
            (verdict.has(FindingKind::wrong_skip_index) || verdict.has(FindingKind::wrong_statistics)) &&
            verdict.prospect == Prospect::salvage;
        const bool needs_projections =
            !verdict.broken_projections.empty() || verdict.has(FindingKind::undeclared_projection);
        if (table_.definition == nullptr || !table_.found.projection.empty() || (!needs_index && !needs_projections))
            return remove_stray_files(part);
        Repair repair = needs_index
                            ? rebuilding(part, RepairAction::salvage, "an index or the statistics are wrong")
                            : rebuilding(part, RepairAction::materialize, "a projection is broken or undeclared");
        if (!repair.leaves_staged)
            fates_[part] = Fate::replaced;
        repairs_of(part).push_back(std::move(repair));
    }

    void remove_stray_files(size_t part) {
        const PartPlace& place = parts_[part].place;
        if (!site_.is_open() || !place.storage.traits().has_local_directories)
            return;
        for (const Finding& finding : table_.verdicts[part]->findings)
            if (is_stray_file(finding))
                repairs_of(part).push_back(
                    {.reason = parts_[part].entry + '/' + finding.file + ": " + finding.cause,
                     .subject = {place.directory + '/' + finding.file,
                                 site_.work_path(parent_path(place.directory),
                                                 parts_[part].entry + ".stray/" + finding.file)}});
    }

    [[nodiscard]] bool is_replicated() const { return table_.definition->engine.replicated; }

    [[nodiscard]] Repair rebuilding(size_t part, RepairAction action, const std::string& reason) const {
        const FoundPart& found = parts_[part];
        const bool is_local = site_.is_open() && found.place.storage.is_local();
        const bool installs = is_local && !is_replicated();
        return {.action = action,
                .reason = found.entry + ": " + reason,
                .subject = installs ? site_.to_detached(found, "broken") : Move{found.place.directory},
                .stage = is_local ? site_.work_path(parent_path(found.place.directory), found.entry)
                                  : "./repaired/" + escape_for_file_name(table_.found.name) + '/' + found.entry,
                .definition = table_.found.definition_file.path,
                .leaves_staged = !installs};
    }

    void attach(Finding& finding) {
        if (finding.kind == FindingKind::parts_to_keep) {
            finding.repairs = std::exchange(for_intersections_, {});
            // What these moves uncover has no finding of its own.
            for (auto& [entry, repairs] : by_part_)
                if (const auto cover = positions_.find(entry); cover != positions_.end() &&
                                                               !table_.is_broken(cover->second) &&
                                                               fates_[cover->second] == Fate::goes)
                    std::ranges::move(std::exchange(repairs, {}), std::back_inserter(finding.repairs));
            return;
        }
        const auto position = positions_.find(finding.part);
        if (position == positions_.end())
            return;
        const Fate fate = fates_[position->second];
        if (finding.kind == FindingKind::only_copy) {
            set_aside(position->second, "ignored", "a server would delete the only copy of its rows", {},
                      finding.repairs);
        } else if (finding.kind == FindingKind::intersecting_parts) {
            finding.is_repaired = fate == Fate::goes || fates_[positions_.at(finding.parts.front())] == Fate::goes;
        } else if (finding.kind != FindingKind::wrong_owner && is_mended_by_writing(finding)) {
            finding.is_repaired = fate == Fate::goes || fate == Fate::replaced ||
                                  (is_stray_file(finding) && by_part_.contains(finding.part));
            if (const auto repairs = by_part_.find(finding.part); repairs != by_part_.end())
                finding.repairs = std::exchange(repairs->second, {});
        }
    }

    const CheckedTable& table_;
    const BlockLedger& ledger_;
    const RepairSite& site_;
    const std::vector<FoundPart>& parts_;
    std::vector<Fate> fates_;
    size_t gone_ = 0;
    int64_t next_block_ = 0;
    std::map<std::string, std::vector<Repair>> by_part_;
    std::vector<Repair> for_intersections_;
    std::map<std::string, size_t> positions_;
};

} // namespace

void plan_part_repairs(const CheckedTable& table, const BlockLedger& ledger, const RepairSite& site,
                       std::vector<Finding>& findings) {
    RepairPlanner(table, ledger, site).plan(findings);
}

} // namespace parts
