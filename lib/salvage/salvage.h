#pragma once

#include "lib/install/write_options.h"

namespace parts {

/// Adjacent rows of the source that did not read whole.
struct DamagedRows {
    uint64_t first_row = 0;
    uint64_t rows = 0;
    bool filled = false; ///< They were kept, with defaults in `columns`.
    std::vector<std::string> columns;
    /// Keys that bound the range, as SQL literals. Empty where none is known.
    std::string first_key, last_key;
    Error cause;
};

struct SalvageResult {
    std::string source;
    uint64_t source_rows = 0;
    PartName name;
    std::string path; ///< Empty if rows were lost and none was left to write.
    uint64_t rows = 0;
    std::vector<DamagedRows> damage;
    std::vector<std::string> notices;

    [[nodiscard]] uint64_t damaged_rows(bool filled) const;
};

/// Writes what can be read of the one selected part. Throws a damaged Error if the part's layout is lost, and refuses
/// rows that do not fit the table's keys.
SalvageResult salvage_part(const TableSnapshot& found, bool fill_defaults, const WriteOptions& options);

} // namespace parts
