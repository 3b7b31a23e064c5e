#pragma once

#include "lib/rows/source/part_rows.h"
#include "lib/table/changes/pending.h"

namespace parts {

/// Which of a table's indexes may rule rows out, under the names of ClickHouse's query settings.
struct IndexUse {
    bool use_partition_pruning = true;
    bool use_primary_key = true;
    bool use_skip_indexes = true;
};

/// An expression, and the name of the column that it gives.
struct NamedSql {
    std::string name;
    std::string sql;
};

/// The columns and rows to read of a table.
struct ScanRequest {
    /// Stored, ALIAS and virtual columns, and subcolumns. With none here or in `computed`, all stored ones.
    std::vector<std::string> columns;
    std::vector<NamedSql> computed;
    std::string where;                   ///< SQL. Empty for all rows.
    std::vector<std::string> partitions; ///< Ids. Empty for all.
    std::string projection;              ///< Read this projection's rows, as they are stored.
    DeletedRows deleted = DeletedRows::drop;
    ChangeScope changes = ChangeScope::select;
    IndexUse indexes;
    bool final = false; ///< As SELECT ... FINAL. The condition applies to what that leaves.
    bool do_not_merge_across_partitions_select_final = false;

    [[nodiscard]] bool is_for_all_columns() const { return columns.empty() && computed.empty(); }
    /// Follows apply_deleted_mask and the settings that are members, and passes over the others.
    void apply(const std::vector<Setting>& settings);
};

/// Splits a list of names at its commas. A name may be in backquotes, and must be if it holds a comma.
std::vector<std::string> parse_column_names(std::string_view list);

} // namespace parts
