#pragma once

#include "formats/base/error.h"

#include <mutex>
#include <set>
#include <vector>

namespace parts {

enum class FindingKind : uint8_t {
    // Damage.
    broken_file,
    unlisted_file,
    wrong_marks,
    unsorted_rows,
    wrong_primary_index,
    wrong_partition,
    wrong_min_max,
    wrong_skip_index,
    undeclared_projection,
    projection_mismatch,
    broken_part,
    broken_projection,
    broken_table_file,
    intersecting_parts,
    // Notes.
    parts_to_keep,
    covered_parts,
    broken_covered_part,
    temporary_parts,
    detached_part,
    missing_projection,
    harmless_fault,
    // What could not be verified.
    not_checked,
};

enum class Severity : uint8_t { damage, note, not_checked };

Severity severity_of(FindingKind kind);
std::string_view name_of(FindingKind kind);

struct Finding {
    FindingKind kind = FindingKind::broken_file;
    std::string part;       ///< Empty if it concerns several.
    std::string projection; ///< Set if the parent is not at fault.
    std::string file;       ///< Within the part's directory.
    std::optional<uint64_t> offset;
    std::string cause;
    std::string remedy;
    std::vector<std::string> commands; ///< For a POSIX shell. They are only ever printed.

    std::vector<std::string> parts; ///< The other parts that `cause` speaks of.
    std::optional<uint64_t> bytes;
    std::optional<std::pair<int64_t, int64_t>> shared_blocks;
    std::optional<bool> rows_at_risk;
    std::optional<bool> duplicates_rows;
};

/// Collects the findings of one part or projection: of each file, only the first. Threads may share it.
class FindingLog {
public:
    explicit FindingLog(std::string directory) : directory_(std::move(directory)) {}

    /// A refusal, or an expression that does not bind, is recorded as not checked.
    void add(FindingKind kind, const Error& error);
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
