#include "formats/base/quoting.h"
#include "lib/check/checked_table.h"
#include "lib/check/row_comparison.h"
#include "lib/install/live_table.h"
#include "lib/wording/wording.h"

#include <algorithm>

// The notes on detached and covered parts. What they advise follows from a comparison of rows.

namespace parts {
namespace {

/// Of each part that loads, what the `active` ones have of its rows. Throws if they cannot be compared.
std::vector<RowComparison> compare_with_active(const CheckedTable& table, const std::vector<size_t>& parts,
                                               const std::vector<size_t>& active) {
    std::vector<Part> ours;
    ours.reserve(parts.size());
    for (const size_t i : parts)
        ours.push_back(load_damaged_part(table.found.parts[i].place, table.definition).part);
    std::vector<Part> theirs;
    for (const size_t i : active) {
        if (table.is_broken(i))
            throw Error::refused(table.found.parts[i].entry + " is broken", "repair the table, and check again");
        theirs.push_back(load_part(table.found.parts[i].place, granularity_if_known(table.definition)));
        table.changes.attach(theirs.back(), ChangeScope::select);
    }
    return compare_rows_with(table.definition, ours, theirs);
}

bool folds_rows(const CheckedTable& table) {
    return table.definition == nullptr || table.definition->engine.kind != Engine::ordinary;
}

/// The command that writes a healthy copy of a part's rows. Its last word is the directory.
std::vector<std::string> copying_command(const CheckedTable& table, size_t part) {
    const FoundPart& found = table.found.parts[part];
    std::vector<std::string> command =
        rewriting_command(table, found, table.verdicts[part].value().recovery == Recovery::sorting);
    command.insert(command.end(), {"--output", suggested_output("recovered", table.found.name) + '/' + found.entry});
    return command;
}

class DetachedParts {
public:
    explicit DetachedParts(const CheckedTable& table) : table_(table), parts_(table.found.parts) {
        for (const size_t i : table.in_state(PartState::active)) {
            const PartVerdict& verdict = table.verdicts[i].value();
            // DETACH leaves an empty part in the place of the one it takes.
            if (verdict.rows == 0 || parts_[i].place.name.is_patch())
                continue;
            active_[parts_[i].place.name.partition].push_back(i);
            if (verdict.content && !verdict.is_broken)
                by_content_[to_hex(*verdict.content)] = parts_[i].entry;
        }
    }

    void add_notes(std::vector<Finding>& findings) {
        std::map<std::optional<std::string>, std::vector<size_t>> to_compare; // By partition, if they keep to theirs.
        for (const size_t i : table_.in_state(PartState::detached)) {
            const Placement& placement = table_.verdicts[i].value().placement;
            if (begin_note(i))
                to_compare[placement.is_misnamed || placement.is_scattered || !parts_[i].has_name
                               ? std::nullopt
                               : std::optional(parts_[i].place.name.partition)]
                    .push_back(i);
        }
        for (auto& [partition, detached] : to_compare)
            compare_and_advise(std::move(detached), partition);
        for (auto& [position, note] : notes_)
            findings.push_back(std::move(note));
    }

private:
    /// Whether the note needs a comparison of rows.
    bool begin_note(size_t part) {
        const PartVerdict& verdict = table_.verdicts[part].value();
        Finding& note = notes_[part] = {.kind = FindingKind::detached_part,
                                        .part = "detached/" + parts_[part].entry,
                                        .bytes = space_held(parts_[part].place)};
        note.cause = (verdict.rows ? counted(*verdict.rows, "row") + ", " : "") + format_bytes(*note.bytes) + "; ";
        if (verdict.is_broken)
            note.cause += "it is broken (" + first_damage_text(verdict) + "); ";
        const auto twin = verdict.content ? by_content_.find(to_hex(*verdict.content)) : by_content_.end();
        if (twin != by_content_.end()) {
            note.parts = {twin->second};
            call_duplicate(note, twin->second + " has the same files");
        } else if (verdict.rows == 0) {
            note.cause += "there is nothing to bring back";
            note.duplicates_rows = false;
        } else if (parts_[part].place.name.is_patch()) {
            note.cause += "it is a patch part, which changes rows of others";
        } else if (!verdict.is_readable || verdict.is_partly_unreadable()) {
            note.cause += "its rows cannot be read";
        } else if (table_.options.depth == CheckDepth::sizes) {
            note.cause += "its rows were not read";
            note.remedy = "before you attach or remove it, run a full check";
        } else {
            return true;
        }
        return false;
    }

    static void call_duplicate(Finding& note, const std::string& evidence) {
        note.cause += "attaching it would duplicate rows: " + evidence;
        note.remedy = "unless the same rows were inserted twice, leave it detached";
        note.duplicates_rows = true;
    }

    void compare_and_advise(std::vector<size_t> detached, const std::optional<std::string>& partition) {
        // Of parts with the same rows, the best one is offered.
        std::ranges::stable_sort(detached, std::greater(),
                                 [&](size_t i) { return std::pair(!table_.is_broken(i), table_.rows_in({i})); });
        std::vector<size_t> active = partition ? active_[*partition] : std::vector<size_t>();
        for (auto others = active_.begin(); !partition && others != active_.end(); ++others)
            active.insert(active.end(), others->second.begin(), others->second.end());
        std::vector<RowComparison> results;
        try {
            results = compare_with_active(table_, detached, active);
        } catch (const Error& error) {
            for (const size_t i : detached)
                notes_[i].cause += "its rows could not be compared with the table's: " + error.message();
            return;
        }
        std::vector<std::string> offered_in(detached.size());
        for (size_t i = 0; i < detached.size(); ++i) {
            for (const size_t earlier : results[i].repeats)
                offered_in[i] = std::max(offered_in[i], offered_in[earlier]);
            Finding& note = notes_[detached[i]];
            advise(detached[i], results[i], offered_in[i], note);
            if (!note.commands.empty())
                offered_in[i] = note.part;
        }
    }

    void advise(size_t part, const RowComparison& result, const std::string& offered_in, Finding& note) {
        const std::vector<size_t> spanning = active_parts_at(parts_[part].place.name);
        note.parts = table_.entries_of(spanning);
        const std::string of_read = result.damage ? " that lie before the damage" : "";
        if (result.missing != result.rows) {
            call_duplicate(note, "the table has " + format_count(result.rows - result.missing) + " of the " +
                                     counted(result.rows, "row") + of_read);
            if (result.missing != 0 || result.damage)
                note.remedy =
                    "do not remove it, since it may hold the only copy of the others; " + how_to_pick_rows(part);
            return;
        }
        if (const std::string doubt = reason_not_to_offer(part, result, spanning, offered_in); !doubt.empty()) {
            note.cause += (result.rows == 0 ? "" : "the table does not have these rows as they are here, but ") + doubt;
            note.remedy = "read it with parts cat before you remove it; " + how_to_pick_rows(part);
            return;
        }
        note.cause += result.rows == 0 ? "no active part has its blocks" : "the table has none of its rows" + of_read;
        note.duplicates_rows = false;
        note.remedy = "to bring them back, write a healthy copy and install it";
        std::vector<std::string> copying = copying_command(table_, part);
        std::vector<std::string> installing{"install", copying.back()};
        if (copying.front() == "rewrite")
            installing.insert(installing.end(), {"--into", live_directory(table_.found)});
        if (copying.front() == "rewrite" || !spanning.empty())
            installing.insert(installing.end(), {"--install-as", "newest"});
        note.commands = {std::move(copying), std::move(installing)};
    }

    [[nodiscard]] std::string how_to_pick_rows(size_t part) const {
        return std::string(table_.is_broken(part) ? "after parts salvage, " : "") +
               "parts rewrite with --where writes the rows that you choose, for parts install with --install-as";
    }

    /// For a part none of whose rows were found. Empty if they can simply be added.
    [[nodiscard]] std::string reason_not_to_offer(size_t part, const RowComparison& result,
                                                  const std::vector<size_t>& spanning,
                                                  const std::string& offered_in) const {
        const FoundPart& found = parts_[part];
        const PartVerdict& verdict = table_.verdicts[part].value();
        if (!offered_in.empty())
            return offered_in + " has some of them too, and only one of the two may come back";
        for (const size_t i : spanning)
            if (result.rows == 0 || folds_rows(table_) ||
                parts_[i].place.name.mutation > found.place.name.data_version() ||
                !table_.changes.patches_on(parts_[i].place.name).empty())
                return parts_[i].entry + " has its blocks, and may hold later versions of its rows";
        if (table_.definition == nullptr || !table_.is_live())
            return "this is not a server's own table, with its definition and all its disks in sight";
        if (table_.definition->engine.replicated && !found.reason.empty())
            return "another replica may have them, and this one may yet fetch them";
        if (!found.has_name)
            return "its directory does not have the name of a part";
        if (verdict.has_undeclared_columns)
            return "it stores columns that the table lacks";
        if (verdict.recovery == Recovery::nothing || (verdict.recovery == Recovery::sorting && folds_rows(table_)))
            return "it cannot be made into a part of this table as it is";
        return {};
    }

    [[nodiscard]] std::vector<size_t> active_parts_at(const PartName& name) {
        const std::vector<size_t>& active = active_[name.partition];
        auto next = std::ranges::partition_point(
            active, [&](size_t i) { return parts_[i].place.name.max_block < name.min_block; });
        std::vector<size_t> spanning;
        for (; next != active.end() && parts_[*next].place.name.min_block <= name.max_block; ++next)
            spanning.push_back(*next);
        return spanning;
    }

    const CheckedTable& table_;
    const std::vector<FoundPart>& parts_;
    std::map<std::string, std::vector<size_t>> active_; ///< Those with rows, by partition and in name order.
    std::map<std::string, std::string> by_content_;
    std::map<size_t, Finding> notes_;
};

/// Of the parts under one cover, those whose rows it may lack. A merge whose rows add up has lost none, and one by the
/// engine's rule is meant to leave fewer.
std::vector<size_t> parts_worth_comparing(const CheckedTable& table, size_t cover, std::vector<size_t> covered) {
    const uint64_t rows = table.rows_in({cover});
    if (rows == 0 || (!folds_rows(table) && rows != table.rows_in(widest_parts(table, covered))))
        return covered;
    const int64_t mutation = table.found.parts[cover].place.name.mutation;
    std::erase_if(covered, [&](size_t i) { return table.found.parts[i].place.name.data_version() >= mutation; });
    return covered;
}

} // namespace

void note_detached_parts(const CheckedTable& table, std::vector<Finding>& findings) {
    DetachedParts(table).add_notes(findings);
}

std::set<size_t> note_rows_of_covered_parts(const CheckedTable& table, std::vector<Finding>& findings) {
    std::set<std::string> also_detached;
    for (const size_t i : table.in_state(PartState::detached))
        if (table.is_healthy(i))
            also_detached.insert(to_hex(table.verdicts[i].value().content.value()));
    std::map<std::string, std::vector<size_t>> by_cover;
    for (const size_t i : table.in_state(PartState::covered))
        if (table.is_healthy(i) && table.rows_in({i}) != 0 && !table.found.parts[i].place.name.is_patch() &&
            !also_detached.contains(to_hex(table.verdicts[i].value().content.value())))
            by_cover[table.found.parts[i].covered_by].push_back(i);
    std::set<size_t> noted;
    for (const size_t cover : table.in_state(PartState::active)) {
        const std::string& entry = table.found.parts[cover].entry;
        if (table.options.depth != CheckDepth::full || !by_cover.contains(entry) || !table.is_healthy(cover))
            continue;
        const std::vector<size_t> covered = parts_worth_comparing(table, cover, by_cover[entry]);
        const auto add_note = [&](size_t part, const std::string& cause) {
            Finding& note = findings.emplace_back(Finding{.kind = FindingKind::covered_rows,
                                                          .part = table.found.parts[part].entry,
                                                          .cause = cause + "; a server is about to remove it",
                                                          .parts = {entry}});
            note.remedy = "unless a mutation, a TTL or a DROP was meant to take them, keep a copy now; parts rewrite "
                          "with --where then writes the rows that you choose, for parts install with --install-as";
            if (table.definition == nullptr || table.verdicts[part].value().has_undeclared_columns)
                note.remedy =
                    "if you want its values, copy its directory out of the data root now; parts cat reads the copy";
            else
                note.commands = {copying_command(table, part)};
            noted.insert(part);
        };
        try {
            const auto results =
                covered.empty() ? std::vector<RowComparison>() : compare_with_active(table, covered, {cover});
            for (size_t i = 0; i < covered.size(); ++i) {
                if (results[i].missing != 0)
                    add_note(covered[i], "this covered part has the only copy of " +
                                             counted(results[i].missing, "row") + " that " + entry +
                                             " lacks, or holds with other values");
                else if (table.verdicts[covered[i]].value().has_undeclared_columns)
                    add_note(covered[i], "this covered part has values of a column that was since dropped or renamed");
            }
        } catch (const Error& error) {
            for (const size_t i : covered)
                add_note(i, "this covered part may have rows that " + entry +
                                " lacks, since they cannot be compared: " + error.message());
        }
    }
    return noted;
}

} // namespace parts
