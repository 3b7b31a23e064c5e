#pragma once

#include "lib/check/part_checks.h"

namespace parts {

/// What can be made of a broken part.
enum class Recovery : uint8_t {
    nothing,
    salvage,
    sorting, ///< Every row reads, but they are out of order or of several partitions.
};

/// What checking one part and its projections gives.
struct PartVerdict {
    std::vector<Finding> findings; ///< Their `part` is left empty.
    bool is_broken = false;        ///< The part itself, whatever its projections' state.
    bool is_gone = false;          ///< A running server removed it meanwhile. All else is then empty.
    Placement placement;
    bool has_row_mask = false;
    bool has_undeclared_columns = false;
    Recovery recovery = Recovery::nothing;
    bool is_readable = false;            ///< Its metadata loads as far as is needed to read rows.
    bool reads_whole = false;            ///< Every column was decoded to its end.
    std::optional<bool> marks_have_rows; ///< Whether its granularity is adaptive.
    std::optional<uint64_t> rows;
    uint64_t bytes = 0;
    /// Equal for parts whose listed files are equal. Nothing without checksums.txt.
    std::optional<Hash128> content;
    std::vector<std::string> projections; ///< Those it has or lists, whole or not.
    std::vector<std::string> broken_projections;

    /// Counts the projections' findings too.
    [[nodiscard]] bool has(FindingKind kind) const;
    /// Whether some of its files were unavailable, so that nothing may be concluded from them.
    [[nodiscard]] bool is_partly_unreadable() const;
};

enum class CheckDepth : uint8_t {
    sizes, ///< Loads the metadata and compares the files' sizes, as a server does when it starts.
    full,
};

/// `table` is null if the definition is unknown. Never throws for what it finds.
PartVerdict check_part(const PartPlace& place, const TableDefinition* table, CheckDepth depth,
                       const CheckContext& check_context = {});

/// Loads what it can. Where columns.txt is lost, the columns are taken from `table`, unless that is null.
LenientPart load_damaged_part(const PartPlace& place, const TableDefinition* table);
/// The fault for which the columns' types or forms had to be assumed; null if none. A wrong assumption turns bytes
/// into values that never were, so such a part is of use only if it reads whole.
const Error* reason_for_assuming(const LenientPart& loaded);

} // namespace parts
