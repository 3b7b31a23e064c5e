#pragma once

#include "lib/check/row_check.h"

namespace parts {

/// What decoding one stored column showed.
struct DecodedColumn {
    std::optional<Error> failure;
    std::vector<Error> wrong_marks;
    /// Those that need no second reading to be held against checksums.txt.
    std::vector<std::string> verified_files;
};

/// Decodes every stored column once, holds it against its marks, and shows the rows to `checks`, which keep their own
/// outcomes. `table` supplies the columns that are not stored in the type asked for, and may be null if there are none.
std::vector<DecodedColumn> scan_part(const Part& part, const TableDefinition* table, std::span<RowCheck* const> checks,
                                     const std::function<void(double)>& advance = {});
/// Reads only what one more check needs, and throws its fault or the reader's.
void rescan_part(const Part& part, const TableDefinition* table, RowCheck& check);

/// Calls `body(i)` for each i below `count`: on all threads, unless the part is too small for that to pay.
void for_each_piece(const Part& part, size_t count, const std::function<void(size_t)>& body);

} // namespace parts
