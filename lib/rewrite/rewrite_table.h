#pragma once

#include "lib/install/write_options.h"
#include "lib/scan/request.h"

namespace parts {

struct RewriteOptions : WriteOptions {
    std::string where;                   ///< SQL over the old table. Empty for all rows.
    std::vector<std::string> partitions; ///< Ids in the old table. Empty for all.
    std::vector<NamedSql> assignments;   ///< Values for columns of the new table, as SQL over the old one.
    std::vector<Setting> query_settings;
    std::optional<int64_t> apply_ttl_at; ///< Apply the new table's TTL rules at this time.
    /// The source is one part of the target itself. The new parts get its block numbers, and are to replace it.
    bool replaces_source = false;
};

struct RewrittenPart {
    PartName name;
    std::string path;
    uint64_t rows = 0;
    uint64_t bytes_on_disk = 0;
};

struct RewriteResult {
    std::vector<RewrittenPart> parts; ///< In name order. None in a dry run: they follow from the rows.
    uint64_t source_parts = 0;
    uint64_t selected_rows = 0;
    uint64_t bytes_needed = 0;
    std::vector<std::string> notices;
};

/// Writes the table's rows as one part for each partition of `target`: the rows that INSERT SELECT and then
/// OPTIMIZE FINAL would leave there.
RewriteResult rewrite_table(const TableSnapshot& source, const TableSnapshot& target, const RewriteOptions& options);

} // namespace parts
