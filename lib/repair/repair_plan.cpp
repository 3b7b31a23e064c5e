#include "lib/repair/repair_plan.h"

#include "lib/check/row_comparison.h"
#include "lib/table/coverage.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

using Arguments = std::vector<std::string>;

/// Whether writing the part again, from its own rows, takes this fault away.
bool is_mended_by_writing(const Finding& finding) {
    return finding.severity() == Severity::damage && finding.kind != FindingKind::invalid_sign &&
           finding.kind != FindingKind::inconvertible_value && finding.kind != FindingKind::undeclared_column &&
           finding.kind != FindingKind::wrong_column_type;
}

/// Whether a part is better off without the file.
bool is_stray_file(const Finding& finding) {
    return finding.kind == FindingKind::unlisted_file || finding.kind == FindingKind::broken_table_file;
}

/// Works out, for one table, which parts go and which are written again. A part that goes uncovers older ones, which
/// may need the same in their turn.
class RepairPlanner {
public:
    RepairPlanner(const CheckedTable& table, TableReport& report, bool detaches_healthy)
        : table_(table), report_(report), coverage_(table), parts_(table.found.parts), outcomes_(parts_.size()),
          is_live_(!report.live_directory.empty()), detaches_healthy_(detaches_healthy) {
        for (size_t i = 0; i < parts_.size(); ++i)
            if (parts_[i].state != PartState::detached || table_.found.is_detached)
                positions_.emplace(parts_[i].entry, i);
    }

    std::vector<Repair> plan() {
        // A server must be able to read the mutations, and this program too, before a part is written.
        for (Finding& finding : report_.findings)
            if (finding.file_fault && is_live_)
                plan_file_repair(finding);
        if (!definition_is_suspect())
            while (settle_active_parts()) {
            }
        // The finding that sums up a part's faults comes last, and gets the part's commands.
        for (auto finding = report_.findings.rbegin(); finding != report_.findings.rend(); ++finding)
            add_commands(*finding);
        return std::move(repairs_);
    }

private:
    enum class Outcome : uint8_t { open, stays, replaced, goes };

    [[nodiscard]] Arguments repair_command(const std::vector<std::string>& subjects) const {
        Arguments command{"repair", report_.live_directory};
        for (const std::string& subject : subjects)
            command.insert(command.end(), {"--only", subject});
        return command;
    }

    void plan_file_repair(Finding& finding) {
        const std::string name = base_name(finding.file_fault->path);
        repairs_.push_back(
            {.action = RepairAction::mend_file, .subject = name, .reason = finding.cause, .file = *finding.file_fault});
        finding.is_repaired = true;
        finding.commands = {repair_command({name})};
    }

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
                outcomes_[i] != Outcome::goes)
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
        const auto gone = std::ranges::count(outcomes_, Outcome::goes);
        const std::vector<size_t> active = active_parts();
        if (table_.found.is_whole && !table_.found.is_detached) {
            const auto [kept, others] = settle_intersections(table_, active);
            for (const size_t i : others)
                settle_intersecting_part(i, overlapping(i, kept));
        }
        for (const size_t i : active) {
            if (outcomes_[i] != Outcome::open || !table_.verdicts[i])
                continue;
            outcomes_[i] = Outcome::stays;
            if (!table_.verdicts[i]->is_partly_unreadable())
                table_.is_broken(i) ? repair_broken_part(i) : repair_derived_files(i);
        }
        return std::ranges::count(outcomes_, Outcome::goes) != gone;
    }

    [[nodiscard]] std::vector<size_t> overlapping(size_t part, std::vector<size_t> others) const {
        std::erase_if(others, [&](size_t i) { return !parts_[i].place.name.intersects(parts_[part].place.name); });
        return others;
    }

    void settle_intersecting_part(size_t part, const std::vector<size_t>& kept) {
        if (!is_live_ || undecided_.contains(subject_of(part)))
            return;
        intersecting_.insert(subject_of(part));
        for (const size_t i : kept)
            intersecting_.insert(subject_of(i));
        if (table_.is_broken(part) || detaches_healthy_ || has_no_rows_of_its_own(part, kept))
            detach(part, "ignored", "it intersects other parts");
        else
            undecided_.insert(subject_of(part));
    }

    /// False also where that cannot be shown.
    [[nodiscard]] bool has_no_rows_of_its_own(size_t part, const std::vector<size_t>& others) const try {
        // The repair itself always reads the rows.
        if (table_.options.depth == CheckDepth::sizes)
            return true;
        std::vector<PartPlace> places;
        for (const size_t i : others)
            places.push_back(parts_[i].place);
        return count_rows_missing(table_.found, {&parts_[part].place, 1}, places) == 0;
    } catch (const Error&) {
        return false;
    }

    /// The repairs of an uncovered part go with those of the part that covered it.
    [[nodiscard]] const std::string& subject_of(size_t part) const {
        return parts_[part].state == PartState::covered ? parts_[part].covered_by : parts_[part].entry;
    }

    Repair& add_repair(RepairAction action, size_t part, const std::string& reason) {
        with_repairs_.insert(subject_of(part));
        return repairs_.emplace_back(
            Repair{.action = action, .subject = subject_of(part), .reason = reason, .part = parts_[part]});
    }

    void detach(size_t part, const std::string& prefix, const std::string& reason) {
        if (!is_live_ || !parts_[part].place.storage.traits().has_local_directories)
            return;
        add_repair(RepairAction::detach, part, reason).prefix = prefix;
        outcomes_[part] = Outcome::goes;
    }

    void repair_broken_part(size_t part) {
        const PartVerdict& verdict = *table_.verdicts[part];
        const BlockCoverage::Cover cover = coverage_.cover_of(part);
        if (verdict.rows == 0) {
            // An empty part stands for rows that were dropped, which must not come back.
            for (const size_t i : cover.covered)
                detach(i, "covered-by-broken", "an empty part has replaced it");
            return detach(part, "broken", "it is broken, and has no rows");
        }
        if (cover.gaps.empty())
            return detach(part, "broken", "it is broken, and older parts hold its rows");
        if (verdict.recovery == Recovery::nothing)
            return detach(part, "broken", "it is broken, and no row of it can be saved");
        if (table_.definition == nullptr)
            return;
        if (is_live_ && table_.definition->engine.replicated)
            return detach(part, "broken", "it is broken, and this replica fetches a part that it lacks");
        const bool needs_sorting = verdict.recovery == Recovery::sorting;
        Repair* repair =
            write_again(needs_sorting ? RepairAction::rewrite : RepairAction::salvage, part, "it is broken");
        if (repair == nullptr)
            return;
        for (const size_t i : cover.covered)
            repair->covered.push_back(parts_[i]);
        for (const size_t i : cover.sources)
            repair->healthy_sources.push_back(parts_[i]);
        repair->healthy_rows = table_.rows_in(cover.sources);
        if (verdict.placement.is_misnamed)
            outcomes_[part] = Outcome::goes;
    }

    /// The part's own rows and files are sound.
    void repair_derived_files(size_t part) {
        const PartVerdict& verdict = *table_.verdicts[part];
        const bool needs_index =
            (verdict.has(FindingKind::wrong_skip_index) || verdict.has(FindingKind::wrong_statistics)) &&
            verdict.recovery == Recovery::salvage;
        const bool needs_projections =
            !verdict.broken_projections.empty() || verdict.has(FindingKind::undeclared_projection);
        if (table_.definition == nullptr || !table_.found.projection.empty() || (!needs_index && !needs_projections))
            remove_stray_files(part);
        else if (needs_index)
            write_again(RepairAction::salvage, part, "an index or the statistics are wrong");
        else
            write_again(RepairAction::materialize, part, "a projection is broken or undeclared");
    }

    void remove_stray_files(size_t part) {
        const PartPlace& place = parts_[part].place;
        if (!is_live_ || !place.storage.traits().has_local_directories)
            return;
        for (const Finding& finding : table_.verdicts[part]->findings)
            if (is_stray_file(finding))
                add_repair(RepairAction::mend_file, part, finding.cause).file.path =
                    place.directory + '/' + finding.file;
    }

    /// Null where the result cannot simply take the part's place: in a backup, under Keeper's list, or on a disk that
    /// this program does not write to. The finding then gets the command that writes it elsewhere.
    Repair* write_again(RepairAction action, size_t part, const std::string& reason) {
        const FoundPart& found = parts_[part];
        if (is_live_ && found.place.storage.is_local() && !table_.definition->engine.replicated) {
            outcomes_[part] = Outcome::replaced;
            return &add_repair(action, part, reason);
        }
        Arguments command = action == RepairAction::materialize
                                ? Arguments{"materialize", found.place.directory, "--repair"}
                                : rewriting_command(table_, found, action == RepairAction::rewrite);
        command.insert(command.end(),
                       {"--output", suggested_output("repaired", table_.found.name) + '/' + found.entry});
        writing_commands_[subject_of(part)].push_back(std::move(command));
        return nullptr;
    }

    void add_intersection_commands(Finding& advice) {
        const bool has_repairs = std::ranges::any_of(
            intersecting_, [&](const std::string& subject) { return with_repairs_.contains(subject); });
        const Arguments command = repair_command({intersecting_.begin(), intersecting_.end()});
        if (has_repairs)
            advice.commands = {command};
        if (undecided_.empty())
            return;
        advice.rows_at_risk = true;
        advice.remedy =
            join_first({undecided_.begin(), undecided_.end()}) +
            " may hold rows that the others lack, so only you can decide: parts repair with --detach-healthy "
            "moves what intersects to detached/, where parts cat still reads it";
    }

    void add_commands(Finding& finding) {
        if (finding.kind == FindingKind::parts_to_keep)
            return add_intersection_commands(finding);
        if (finding.kind == FindingKind::unfinished_install)
            finding.is_repaired = !finding.commands.empty();
        if (finding.kind == FindingKind::missing_projection)
            finding.commands = {{"materialize", table_.found.directory, "--projection", finding.projection, "--output",
                                 suggested_output("materialized", table_.found.name + '.' + finding.projection)}};
        const auto position = positions_.find(finding.part);
        if (position == positions_.end() || finding.file_fault)
            return;
        const Outcome outcome = outcomes_[position->second];
        if (finding.kind == FindingKind::only_copy) {
            detach(position->second, "ignored", "a server would delete the only copy of its rows");
            if (with_repairs_.contains(finding.part))
                finding.commands = {repair_command({finding.part})};
        } else if (finding.kind == FindingKind::intersecting_parts) {
            finding.is_repaired =
                outcome == Outcome::goes || outcomes_[positions_.at(finding.parts.front())] == Outcome::goes;
        } else if (is_mended_by_writing(finding)) {
            finding.is_repaired = outcome == Outcome::goes || outcome == Outcome::replaced ||
                                  (is_stray_file(finding) && with_repairs_.contains(finding.part));
            if (!with_commands_.insert(finding.part).second)
                return;
            finding.commands = writing_commands_[finding.part];
            if (with_repairs_.contains(finding.part) && !intersecting_.contains(finding.part))
                finding.commands.push_back(repair_command({finding.part}));
        }
    }

    const CheckedTable& table_;
    TableReport& report_;
    BlockCoverage coverage_;
    const std::vector<FoundPart>& parts_;
    std::map<std::string, size_t> positions_;
    std::vector<Outcome> outcomes_;
    bool is_live_;
    bool detaches_healthy_;
    std::vector<Repair> repairs_;
    // All by subject.
    std::set<std::string> with_repairs_, with_commands_, intersecting_, undecided_;
    std::map<std::string, std::vector<Arguments>> writing_commands_;
};

} // namespace

std::vector<Repair> plan_repairs(const CheckedTable& table, TableReport& report, bool detaches_healthy) {
    return RepairPlanner(table, report, detaches_healthy).plan();
}

} // namespace parts
