#pragma once

#include "lib/index/statistics/stored_statistics.h"

namespace parts {

/// Holds what a server rules a part out by, the bounds and the count of NULLs, against one column's rows.
class StatisticsVerifier {
public:
    /// Null if the column has no such statistics for its type. Refuses a form that is not known.
    static std::unique_ptr<StatisticsVerifier> open(const StoredStatistics& stored, const NameAndType& column);

    void add(const Column& rows);
    /// Throws a damaged Error that names no file.
    void finish() const;

private:
    StatisticsVerifier(const NameAndType& column, StatisticSet kinds)
        : name_(column.name), shape_(column.type, kinds), actual_(shape_) {}

    std::string name_;
    SummaryShape shape_;
    std::optional<ColumnSummary> stored_;
    ColumnSummary actual_;
};

} // namespace parts
