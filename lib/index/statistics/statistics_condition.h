#pragma once

#include "formats/part/part.h"
#include "lib/index/key_condition.h"
#include "lib/index/statistics/column_summary.h"
#include "lib/schema/definition.h"

#include <map>

namespace parts {

/// The least and the greatest value of each column for which a part's statistics have them.
using StatisticsBounds = std::map<std::string, KeyRange>;

/// The columns for which the table keeps bounds in its statistics, whether it declares them or gets them unasked.
std::vector<NameAndType> columns_with_bounds(const TableDefinition& table);
/// Which of the stored kinds of a column gives its bounds.
StatisticSet bounds_statistic(StatisticSet stored);
/// Refuses a format that is not known.
StatisticsBounds load_statistics_bounds(const Part& part, const TableDefinition& table);

/// A filter as it bears on column statistics. Agrees with StatisticsPartPruner. Threads may share it.
class StatisticsCondition {
public:
    /// `filter` outlives the condition.
    StatisticsCondition(const Filter& filter, const TableDefinition& table);

    [[nodiscard]] bool is_useless() const { return key_.key().empty() || key_.is_useless(); }
    [[nodiscard]] bool may_match(const StatisticsBounds& bounds) const;

private:
    const Filter& filter_;
    KeyCondition key_;
};

} // namespace parts
