#include "lib/advise/advice.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/advise/proposals.h"
#include "lib/plan/what_if.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

/// A proposal, bound and ready for what-if.
struct Prospect {
    std::string definition;
    std::shared_ptr<const ProjectionIndexes> indexes;
};

uint64_t marks_of_plans(const std::vector<Plan>& plans) {
    uint64_t marks = 0;
    for (const Plan& plan : plans)
        marks += plan.marks.value_or(0);
    return marks;
}

uint64_t estimated_bytes(const ProjectionIndexes& projection, size_t parts) {
    std::vector<uint64_t> bytes(parts);
    parallel_for(parts, [&](size_t part) { bytes[part] = projection.parts[part].bytes; });
    return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0});
}

class Adviser {
public:
    Adviser(const TableIndexes& table, const std::vector<WorkloadQuery>& workload, const AdviceOptions& options)
        : table_(table), workload_(workload), options_(options), adopted_(table.projections) {}

    Advice run() {
        advice_.before = plan_all(adopted_);
        advice_.after = advice_.before;
        std::vector<Prospect> prospects = make_prospects();
        while (advice_.projections.size() < options_.most_projections && adopt_best(prospects)) {
        }
        const TableDefinition& definition = *table_.definition;
        if (!advice_.projections.empty() && definition.engine.kind != Engine::ordinary &&
            definition.settings.deduplicate_merge_projection_mode == "throw")
            advice_.notes.push_back("a " + definition.engine.name +
                                    " table takes projections only after MODIFY SETTING "
                                    "deduplicate_merge_projection_mode = 'rebuild'");
        return std::move(advice_);
    }

private:
    [[nodiscard]] std::vector<Plan> plan_all(const Projections& projections) const {
        std::vector<Plan> plans;
        for (const WorkloadQuery& query : workload_)
            plans.push_back(plan_workload_query(table_, projections, query, options_.plan));
        return plans;
    }

    std::vector<Prospect> make_prospects() {
        std::vector<Query> queries;
        for (size_t i = 0; i < workload_.size(); ++i)
            if (advice_.before[i].marks.value_or(0) != 0)
                queries.push_back(bind_query(workload_[i].select, *table_.definition, advice_.before[i].settings));
        std::vector<Prospect> prospects;
        for (const std::string& text : propose_projections(*table_.definition, queries))
            if (auto definition = buildable_definition(text))
                prospects.push_back({text, imagine_projection(table_, std::move(*definition), options_.memory_limit)});
        return prospects;
    }

    /// A query can hold what no projection can: a virtual column, a subquery, a function unknown here.
    std::optional<ProjectionDefinition> buildable_definition(const std::string& text) {
        try {
            ProjectionDefinition definition = bind_projection(*table_.definition, parse_projection(text));
            for (const ExprPtr& column : projection_key(definition))
                type_of(*column);
            return definition;
        } catch (const Error& error) {
            advice_.notes.push_back("not tried: " + text + ": " + error.cause);
            return std::nullopt;
        }
    }

    /// A projection must save at least a hundredth of the workload's marks, and make no query fail.
    [[nodiscard]] uint64_t worthwhile_saving(const std::vector<Plan>& plans) const {
        for (size_t i = 0; i < plans.size(); ++i)
            if (plans[i].failure && !advice_.after[i].failure)
                return 0;
        const uint64_t now = marks_of_plans(advice_.after);
        const uint64_t saved = now - std::min(now, marks_of_plans(plans));
        return saved * 100 >= marks_of_plans(advice_.before) ? saved : 0;
    }

    bool adopt_best(std::vector<Prospect>& prospects) {
        std::optional<size_t> best;
        double best_yield = 0;
        std::vector<Plan> best_plans;
        for (size_t i = 0; i < prospects.size(); ++i) {
            Projections trial = adopted_;
            trial.push_back(prospects[i].indexes);
            std::vector<Plan> plans = plan_all(trial);
            const uint64_t saved = worthwhile_saving(plans);
            const uint64_t bytes = saved == 0 ? 0 : estimated_bytes(*prospects[i].indexes, table_.parts.size());
            if (const double yield = static_cast<double>(saved) / static_cast<double>(bytes + 1); yield > best_yield) {
                best = i;
                best_yield = yield;
                best_plans = std::move(plans);
            }
        }
        if (!best)
            return false;
        adopt(prospects[*best], std::move(best_plans));
        prospects.erase(prospects.begin() + static_cast<std::ptrdiff_t>(*best));
        return true;
    }

    /// A metadata file of an Atomic database calls every table `_`.
    [[nodiscard]] std::string alter_table() const {
        const CreateTable& syntax = table_.definition->syntax;
        std::string database = syntax.database;
        std::string name = syntax.name;
        if (const size_t dot = table_.name.find('.'); database.empty() && dot != std::string::npos) {
            database = table_.name.substr(0, dot);
            name = table_.name.substr(dot + 1);
        } else if (name == "_") {
            name = table_.name;
        }
        return "ALTER TABLE " + (database.empty() ? "" : quote_name_if_needed(database) + '.') +
               quote_name_if_needed(name);
    }

    void adopt(const Prospect& prospect, std::vector<Plan> plans) {
        const std::string& name = prospect.indexes->definition.name;
        AdvisedProjection advised{name, alter_table() + " ADD PROJECTION " + prospect.definition,
                                  alter_table() + " MATERIALIZE PROJECTION " + quote_name_if_needed(name),
                                  estimated_bytes(*prospect.indexes, table_.parts.size()), worthwhile_saving(plans)};
        for (size_t i = 0; i < plans.size(); ++i)
            if (plans[i].marks != advice_.after[i].marks)
                advised.queries.push_back({i, advice_.after[i].marks.value_or(0), plans[i].marks.value_or(0)});
        advice_.projections.push_back(std::move(advised));
        advice_.after = std::move(plans);
        adopted_.push_back(prospect.indexes);
    }

    const TableIndexes& table_;
    const std::vector<WorkloadQuery>& workload_;
    const AdviceOptions& options_;
    Projections adopted_;
    Advice advice_;
};

} // namespace

Advice advise(const TableIndexes& table, const std::vector<WorkloadQuery>& workload, const AdviceOptions& options) {
    return Adviser(table, workload, options).run();
}

} // namespace parts
