#include "lib/plan/projections/rewrite_blame.h"

#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

/// All that a rewrite can change.
std::vector<std::string> outline_of(const Query& query) {
    std::vector<std::string> names;
    for (const auto* list : {&query.conjuncts, &query.keys, &query.sort})
        std::ranges::transform(*list, std::back_inserter(names), &Expr::name);
    for (const AggregateUse& use : query.aggregates) {
        names.push_back(use.function);
        std::ranges::transform(use.arguments, std::back_inserter(names), &Expr::name);
    }
    return names;
}

class RewriteBlame {
public:
    RewriteBlame(const TableIndexes& table, const QueryRead& read, const Plan& plan)
        : table_(table), read_(read), outline_(outline_of(read.query)), plan_(plan) {}

    /// Nothing if the settings leave the query as it was planned.
    [[nodiscard]] std::optional<Plan> plan_with(const PlanSettings& settings) const {
        const Query query = read_.bound_with(*table_.definition, settings);
        if (outline_of(query) == outline_)
            return std::nullopt;
        return choose_reads(table_, query, settings);
    }

    [[nodiscard]] PlanSettings without_rewrites() const {
        PlanSettings settings = plan_.settings;
        for (const PlanFlag& flag : rewrite_flags())
            settings.*flag.member = false;
        return settings;
    }

    /// Turns the rewrites back on one by one, and names those that must stay off for `is_wanted` to hold.
    [[nodiscard]] std::string remedy(const std::function<bool(const Plan&)>& is_wanted) const {
        PlanSettings settings = without_rewrites();
        std::vector<std::string> needed;
        for (const auto& [name, member] : rewrite_flags()) {
            settings.*member = plan_.settings.*member;
            if (const auto other = plan_with(settings); !other || !is_wanted(*other)) {
                settings.*member = false;
                needed.push_back(std::string(name) + " = 0");
            }
        }
        return "add SETTINGS " + join(needed) + " to the query";
    }

private:
    const TableIndexes& table_;
    const QueryRead& read_;
    std::vector<std::string> outline_;
    const Plan& plan_;
};

} // namespace

void blame_rewrites(const TableIndexes& table, const QueryRead& read, Plan& plan) {
    const RewriteBlame blame(table, read, plan);
    const auto as_written = blame.plan_with(blame.without_rewrites());
    if (!as_written)
        return;
    for (Candidate& candidate : plan.candidates) {
        if (candidate.name != as_written->chosen || candidate.role == ProjectionRole::read ||
            (plan.chosen && plan.marks <= as_written->marks))
            continue;
        candidate.reason = "it matches the query as written, but not as ClickHouse rewrites it: " + candidate.reason;
        candidate.remedy = blame.remedy([&](const Plan& other) { return other.chosen == candidate.name; });
    }
    if (as_written->base_marks < plan.base_marks)
        plan.warnings.push_back(
            "an index of the table matches the query as written, but not as ClickHouse rewrites it; " +
            blame.remedy([&](const Plan& other) { return other.base_marks <= as_written->base_marks; }));
}

} // namespace parts
