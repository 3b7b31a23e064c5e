#pragma once

#include "formats/part/part.h"
#include "lib/index/statistics/column_summary.h"

#include <map>

namespace parts {

constexpr const char* statistics_file = "statistics.packed";

/// Whether the part has statistics, in any format.
bool has_statistics(const Part& part);

/// The statistics of one part, by column.
class StoredStatistics {
public:
    /// Refuses a format that is not known.
    explicit StoredStatistics(const Part& part);

    /// None for a column without statistics.
    [[nodiscard]] StatisticSet kinds(const std::string& column) const;
    /// Nothing unless the column has all the shape's kinds, for its type.
    [[nodiscard]] std::optional<ColumnSummary> summary(const std::string& column, const SummaryShape& shape) const;

private:
    std::string path_;
    std::map<std::string, std::string> members_; ///< Decompressed.
};

/// The content of statistics.packed, from each column's name and `ColumnSummary::write`.
std::string pack_statistics(const std::map<std::string, Bytes>& columns, const CodecChain& codec);

} // namespace parts
