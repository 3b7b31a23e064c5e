#pragma once

#include "lib/query/plan_settings.h"
#include "lib/schema/definition.h"

namespace parts {

/// An aggregate function with its arguments, as a query needs it or as a projection stores it.
struct AggregateUse {
    std::string function; ///< With its combinators, in ClickHouse's spelling.
    std::vector<std::string> parameters;
    std::vector<ExprPtr> arguments;

    /// Whether this function's states can be taken from those of `stored`.
    [[nodiscard]] bool is_served_by(const AggregateUse& stored) const;
    [[nodiscard]] bool is_plain_count() const { return function == "count" && arguments.empty(); }
    /// Whether ClickHouse holds that the order of the rows can change its result.
    [[nodiscard]] bool depends_on_order() const;
    /// As SQL.
    [[nodiscard]] std::string text() const;
};

/// Also true of aggregate functions whose states cannot be read here: a plan needs only their names.
bool is_aggregate_call(const Ast& node);
/// The function of a window does not count.
bool contains_aggregate(const AstPtr& node);

AggregateUse aggregate_use(const Ast& call, std::vector<ExprPtr> arguments);
/// What ClickHouse computes for `written` in a query grouped by `keys`: nothing, itself, or simpler aggregates.
std::vector<AggregateUse> rewrite_aggregate(AggregateUse written, const std::vector<ExprPtr>& keys, const Scope& scope,
                                            const PlanSettings& settings = {});
/// Replaces `quantile` of one value at several levels by a single `quantiles`.
void fuse_quantiles(std::vector<AggregateUse>& uses);
/// `key` without the injective functions around it, which do not change the groups.
ExprPtr without_injective_wrappers(ExprPtr key);

} // namespace parts
