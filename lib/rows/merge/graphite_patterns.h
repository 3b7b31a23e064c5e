#pragma once

#include "lib/schema/definition.h"
#include "lib/schema/graphite_rules.h"

namespace parts {

/// Both are null for a path that is not rolled up.
struct PathRule {
    const std::vector<GraphiteRetention>* retentions = nullptr;
    const AggregateFunction* function = nullptr;
};

/// Finds the rule of a path, as ClickHouse's Graphite::selectPatternForPath does.
class GraphitePatterns {
public:
    /// Refuses a function or a regular expression that is not supported. `rules` outlives this object.
    explicit GraphitePatterns(const GraphiteRules& rules);

    [[nodiscard]] std::vector<PathRule> rules_for(const Column& paths) const;
    /// One for each pattern; null where it has none.
    [[nodiscard]] const std::vector<AggregateFunctionPtr>& functions() const { return functions_; }

private:
    [[nodiscard]] PathRule rule_among(const std::vector<size_t>& matching) const;

    const std::vector<GraphitePattern>& patterns_;
    std::vector<AggregateFunctionPtr> functions_;
    std::vector<ExprPtr> tests_; ///< Null for a pattern that takes every path.
};

} // namespace parts
