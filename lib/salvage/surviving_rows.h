#pragma once

#include "formats/part/part.h"
#include "lib/rows/source/part_rows.h"

#include <set>

namespace parts {

/// Adjacent granules that are all lost, or all filled in the same columns.
struct DamagedRange {
    size_t first_granule = 0;
    size_t end_granule = 0;
    std::vector<std::string> columns;
    bool filled = false; ///< The rows were kept, with defaults in those columns.
    Error cause;         ///< The first.
    /// The sorting keys of the surviving rows on either side; empty at an end of the part.
    std::string key_before, key_after;
};

/// Reads a damaged part granule by granule, stepping over what does not read whole. Deleted rows are left out.
class SurvivingRows {
public:
    /// `part` and `table` outlive the reader. `names` include the columns of the table's keys.
    SurvivingRows(const Part& part, const TableDefinition& table, std::vector<std::string> names, bool fill_defaults);

    /// The next rows, of which there is at least one; nothing at the end.
    std::optional<Block> next();
    [[nodiscard]] const std::vector<DamagedRange>& damage() const { return damage_; }
    [[nodiscard]] size_t granules_read() const { return granule_; }

private:
    struct ReadColumn {
        std::string name;
        std::unique_ptr<ColumnCursor> cursor;
        Column values;
        std::optional<Error> failure; ///< Of the last read.
        bool is_damaged = false;      ///< Rather than of an unknown form.
    };

    void read_column(ReadColumn& column, size_t granule) const;
    std::optional<Block> read_granule(size_t granule);
    bool fill_failed_columns(const std::vector<std::string>& failed, size_t granule);
    void record_damage(size_t granule, std::vector<std::string> columns, bool filled, const Error& cause);
    void record_keys(const Block& block);

    const Part& part_;
    const TableDefinition& table_;
    bool fill_defaults_;
    std::vector<ReadColumn> columns_;
    bool has_mask_ = false; ///< The last column is then that of _row_exists.
    /// The columns that place a row or decide whether a merge keeps it: no default can stand in for them.
    std::set<std::string> vital_;
    size_t granule_ = 0;
    std::vector<DamagedRange> damage_;
    size_t ranges_with_keys_ = 0;
    std::string last_key_;
};

} // namespace parts
