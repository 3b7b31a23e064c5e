#pragma once

#include "lib/check/triage.h"
#include "lib/table/changes/pending.h"

#include <map>

// The conclusions that need all of a table's parts.

namespace parts {

struct StorageFindings;

struct CheckedTable {
    const TableSnapshot& found;
    const TableDefinition* definition; ///< Of the parts to check; null if unknown.
    const CheckOptions& options;
    TableChanges changes;
    /// For each of `found.parts`; nothing for one that was not looked at, or is gone.
    std::vector<std::optional<PartVerdict>> verdicts;
    std::vector<bool> is_gone;

    /// Whether this is a server's own copy of the table, with all its parts in sight.
    [[nodiscard]] bool is_live() const;
    /// Whether the user asked about this part.
    [[nodiscard]] bool is_subject(size_t part) const;
    [[nodiscard]] bool is_broken(size_t part) const { return verdicts[part] && verdicts[part]->is_broken; }
    /// Whether it was looked at, could be read, and is not broken. Only such a part may stand in for another.
    [[nodiscard]] bool is_healthy(size_t part) const;
    /// The positions of the parts in this state that are not gone, in name order.
    [[nodiscard]] std::vector<size_t> in_state(PartState state) const;
    [[nodiscard]] std::vector<PartName> names_of(const std::vector<size_t>& positions) const;
    [[nodiscard]] std::vector<std::string> entries_of(const std::vector<size_t>& positions) const;
    [[nodiscard]] uint64_t rows_in(const std::vector<size_t>& positions) const;
};

/// 0 for a part that has just been removed, or is unavailable.
uint64_t space_held(const PartPlace& place);

/// The file and the cause. The part has some damage.
std::string first_damage_text(const PartVerdict& verdict);
/// Of these parts, some that do not overlap and together hold the most blocks.
std::vector<size_t> widest_parts(const CheckedTable& table, const std::vector<size_t>& candidates);
/// The arguments of `parts` that write a part's rows again, but for the output.
std::vector<std::string> rewriting_command(const CheckedTable& table, const FoundPart& part, bool needs_sorting);
/// A directory for such output: `area`, in the working directory, and in it one for `name`.
std::string suggested_output(const std::string& area, const std::string& name);

TableReport report_on(const CheckedTable& table, const StorageFindings& outcome);

/// Compares block ranges, to tell whether the rows of a part are also in others.
class BlockCoverage {
public:
    explicit BlockCoverage(const CheckedTable& table);

    /// What other parts hold of one part's rows.
    struct Cover {
        std::vector<size_t> covered;   ///< The parts whose blocks lie within its own, healthy or not.
        std::vector<size_t> sources;   ///< Healthy ones among them that do not overlap and hold the most blocks.
        std::vector<std::string> gaps; ///< The blocks whose rows would be lost without it. Empty if none would.
    };
    [[nodiscard]] Cover cover_of(size_t part) const;
    /// Whether no healthy part holds the rows of this temporary one.
    [[nodiscard]] bool holds_only_copy(size_t part) const;

private:
    [[nodiscard]] std::span<const size_t> partition_of(const PartName& name) const;
    /// Unless a table is replicated, all its partitions and its mutations draw on one counter, so a number that one has
    /// taken is in no other.
    [[nodiscard]] bool are_foreign(int64_t first, int64_t last, std::string_view partition) const;
    [[nodiscard]] std::vector<std::string> blocks_left_out(const PartName& outer,
                                                           const std::vector<size_t>& inner) const;

    const CheckedTable& table_;
    std::vector<size_t> attached_; ///< The active and the covered parts, in name order.
    std::map<int64_t, std::string_view> owners_;
    bool is_one_counter_ = true; ///< False where parts were copied in from elsewhere.
};

/// The parts among these that intersect, as the healthy ones to keep and the others.
struct Conflict {
    std::vector<size_t> kept;
    std::vector<size_t> others;
};
Conflict settle_intersections(const CheckedTable& table, const std::vector<size_t>& active);

/// Whether other parts on disk hold the rows of a broken one, and what to do.
Finding judge_broken_part(const CheckedTable& table, const BlockCoverage& coverage, size_t part);
void find_intersecting_parts(const CheckedTable& table, std::vector<Finding>& findings);
/// Mutations and patch parts that wait. Computes the former, to find those that can never finish.
void note_pending_changes(const CheckedTable& table, std::vector<Finding>& findings);
void note_detached_parts(const CheckedTable& table, std::vector<Finding>& findings);
/// Covered parts that hold rows which their cover lacks. Returns their positions.
std::set<size_t> note_rows_of_covered_parts(const CheckedTable& table, std::vector<Finding>& findings);
/// Covered, temporary and detached parts, pending changes, and projections that are not yet backfilled.
void add_table_notes(const CheckedTable& table, const BlockCoverage& coverage, std::vector<Finding>& findings);

/// What else a server must read to load the table: the files beside the parts, and the parts' owners.
void check_table_files(const CheckedTable& table, std::vector<Finding>& findings);
/// Installs that are half done, and the parts that finished ones keep. Takes back any advice to attach those.
void check_installs(const CheckedTable& table, std::vector<Finding>& findings);
bool asks_keeper(const CheckedTable& table);
/// Compares the parts of a Replicated table with Keeper's list of them, or says that it could not.
void check_against_keeper(const CheckedTable& table, std::vector<Finding>& findings);

} // namespace parts
