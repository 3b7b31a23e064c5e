#pragma once

#include "formats/base/error.h"

#include <mutex>
#include <set>
#include <vector>

namespace parts {

enum class FindingKind : uint8_t {
    broken_file,
    unlisted_file,
    wrong_marks,
    unsorted_rows,
    wrong_primary_index,
    wrong_partition,
    wrong_min_max,
    wrong_skip_index,
    wrong_statistics,
    invalid_sign,
    inconvertible_value,
    undeclared_column,
    wrong_column_type,
    wrong_owner,
    undeclared_projection,
    projection_mismatch,
    broken_part,
    broken_projection,
    broken_table_file,
    mixed_granularity,
    intersecting_parts,
    missing_part,
    unfinished_install,
    parts_to_keep,
    covered_parts,
    covered_rows,
    broken_covered_part,
    temporary_parts,
    only_copy,
    detached_part,
    replaced_parts,
    unexpected_parts,
    missing_projection,
    pending_changes,
    loose_min_max,
    changed_key,
    harmless_fault,
    not_checked,
};

enum class Severity : uint8_t { damage, note, not_checked };

Severity severity_of(FindingKind kind);
std::string_view name_of(FindingKind kind);
/// Whether such a fault makes the part or projection that has it a broken one, which a later finding sums up.
bool breaks_part(FindingKind kind);

/// What would have to be different about a file or a directory that stops a table from loading.
struct FileFault {
    enum class Kind : uint8_t { should_go, wrong_content, wrong_owner };
    Kind kind = Kind::should_go;
    std::string path;
    std::string right_content;
};

struct Finding {
    FindingKind kind = FindingKind::broken_file;
    std::string part;       ///< Empty if it concerns several.
    std::string projection; ///< Set if the parent is not at fault.
    std::string file;       ///< Within the part's directory.
    std::optional<uint64_t> offset;
    std::string cause;
    std::string remedy;
    std::optional<FileFault> file_fault;
    // For lib/repair to fill in.
    std::vector<std::vector<std::string>> commands; ///< The remedy, as the arguments of `parts`.
    bool is_repaired = false;                       ///< By its own commands or by another finding's.
    /// not_checked: the bytes were unavailable, rather than beyond this program.
    bool is_unreadable = false;
    /// not_checked: something looks wrong that only a server can tell from damage, so the table is not called sound.
    bool is_undecided = false;

    std::vector<std::string> parts; ///< The other parts that `cause` speaks of.
    std::optional<uint64_t> bytes;
    std::optional<std::pair<int64_t, int64_t>> shared_blocks;
    std::optional<bool> rows_at_risk;
    std::optional<bool> duplicates_rows;

    [[nodiscard]] Severity severity() const { return severity_of(kind); }
};

/// Collects the findings of one directory: of each file, only the first damage. Threads may share it.
class FindingLog {
public:
    explicit FindingLog(std::string directory) : directory_(std::move(directory)) {}

    /// Only a damaged Error gives a finding of `kind`. Any other is recorded as not checked.
    void add(FindingKind kind, const Error& error);
    void add(Finding finding);
    void not_checked(std::string what, std::string remedy = {});

    /// Whether `action` ran without an Error.
    template <class Action>
    bool attempt(FindingKind kind, Action&& action) {
        try {
            action();
            return true;
        } catch (const Error& error) {
            add(kind, error);
            return false;
        }
    }

    [[nodiscard]] bool has_damage() const;
    [[nodiscard]] bool is_damaged(const std::string& file) const;
    /// In an order that does not depend on the threads.
    std::vector<Finding> take();

private:
    std::string directory_;
    mutable std::mutex mutex_;
    std::vector<Finding> findings_;
    std::set<std::string> damaged_files_;
};

} // namespace parts
