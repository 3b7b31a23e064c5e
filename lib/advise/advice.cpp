#include "lib/advise/advice.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/plan/hypothetical/hypothetical_projection.h"
#include "lib/plan/hypothetical/hypothetical_table.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <numeric>

namespace parts {
namespace {

/// A change must save this share of what the workload reads.
constexpr double least_saving = 0.01;
/// One that harms a query is still mentioned if it saves this share.
constexpr double notable_saving = 0.1;
/// Changes below this share of the table's size count as equally cheap, and so compete on what they save.
constexpr double negligible_size = 0.01;
/// A query that reads more than this many times its rows or bytes is harmed. Less is the rounding of granules.
constexpr double harmless_growth = 1.05;
/// A roll-up may keep at most this share of the rows.
constexpr double densest_roll_up = 0.5;

struct WorkloadRead {
    size_t query = 0;
    const QueryRead* read = nullptr;
    double share = 1;  ///< Of the query's runs.
    double weight = 1; ///< How many runs it stands for.
    ReadCost original, current;
};

/// A proposal, bound and ready for what-if.
struct BoundProposal : Proposal {
    std::shared_ptr<const ProjectionIndexes> projection;
    IndexClause index;
    PerPart<std::vector<std::string>> granules;
    std::vector<NameAndType> columns;
    uint64_t bytes = 0;
};

/// Proposals of one kind that are adopted together or not at all.
struct Trial {
    std::vector<BoundProposal> members;
    std::vector<size_t> reads; ///< Those that it could bear on.

    // From when it was last tried, beside as many adopted changes as `round` says.
    size_t round = 0;
    double saved = 0;
    std::vector<ReadCost> costs; ///< For each of `reads`.
};

uint64_t sum_over_parts(size_t parts, const std::function<uint64_t(size_t)>& measure) {
    std::vector<uint64_t> values(parts);
    parallel_for(parts, [&](size_t part) { values[part] = measure(part); });
    return std::accumulate(values.begin(), values.end(), uint64_t{0});
}

bool has_any_of(const std::vector<NameAndType>& columns, const std::vector<std::string>& names) {
    return std::ranges::find_first_of(columns, names, {}, &NameAndType::name) != columns.end();
}

class Adviser {
public:
    Adviser(const TableIndexes& table, const std::vector<PlannedQuery>& workload, const AdviceOptions& options)
        : table_(table), workload_(workload), options_(options), design_(table), costs_(table) {
        for (size_t query = 0; query < workload.size(); ++query) {
            for (const PlannedRun& run : workload[query].runs) {
                const double weight = run.query.share * static_cast<double>(workload[query].query.count);
                for (const QueryRead& read : run.statement.reads) {
                    if (read.table != table.definition)
                        continue;
                    const ReadCost cost = costs_.cost(table, read);
                    reads_.push_back({query, &read, run.query.share, weight, cost, cost});
                    total_bytes_ += weight * cost.bytes;
                }
            }
        }
        table_bytes_ =
            sum_over_parts(table.parts.size(), [&](size_t part) { return table.parts[part].bytes_on_disk(); });
    }

    Advice run() && {
        advice_.before = costs_by_query();
        std::vector<Trial> trials = make_trials();
        // A saving only shrinks as others are adopted, so the best of the old figures alone needs trying again.
        while (!trials.empty()) {
            const auto best = std::ranges::max_element(trials, {}, [&](const Trial& one) { return yield_of(one); });
            std::erase_if(best->members, [&](const BoundProposal& member) {
                return std::ranges::count(advice_.changes, member.name, &AdvisedChange::name) != 0;
            });
            const bool fits = !best->members.empty() && has_room_for(best->members.front().kind, best->members.size());
            if (fits && best->round == advice_.changes.size())
                adopt(*best);
            else if (fits && try_out(*best))
                continue;
            trials.erase(best);
        }
        advice_.after = costs_by_query();
        prepare_for_projections();
        return std::move(advice_);
    }

private:
    [[nodiscard]] double yield_of(const Trial& trial) const {
        uint64_t bytes = 0;
        for (const BoundProposal& member : trial.members)
            bytes += member.bytes;
        return trial.saved / std::max(static_cast<double>(bytes), negligible_size * static_cast<double>(table_bytes_));
    }

    [[nodiscard]] size_t adopted(ChangeKind kind) const {
        return static_cast<size_t>(std::ranges::count(advice_.changes, kind, &AdvisedChange::kind));
    }

    [[nodiscard]] bool has_room_for(ChangeKind kind, size_t count) const {
        return adopted(kind) + count <= (kind == ChangeKind::index ? options_.most_indexes : options_.most_projections);
    }

    [[nodiscard]] std::vector<ReadCost> costs_by_query() const {
        std::vector<ReadCost> totals(workload_.size());
        std::vector<double> marks(workload_.size());
        for (const WorkloadRead& read : reads_) {
            ReadCost& total = totals[read.query];
            total.chosen = total.chosen ? total.chosen : read.current.chosen;
            marks[read.query] += read.share * static_cast<double>(read.current.marks.value_or(0));
            total.marks = read.current.marks ? static_cast<uint64_t>(std::llround(marks[read.query])) : total.marks;
            total.rows += read.share * read.current.rows;
            total.bytes += read.share * read.current.bytes;
        }
        return totals;
    }

    std::vector<Trial> make_trials() {
        if (table_.definition->old_syntax) {
            advice_.notes.emplace_back(
                "a table in the old MergeTree syntax takes neither projections nor skip indexes");
            return {};
        }
        std::vector<WeightedQuery> queries;
        for (const WorkloadRead& read : reads_) {
            PlanSettings whole_columns = read.read->settings;
            whole_columns.optimize_functions_to_subcolumns = false;
            if (read.current.bytes != 0)
                queries.push_back(
                    {read.read->bound_with(*table_.definition, whole_columns), read.weight * read.current.bytes});
        }
        std::vector<Trial> trials;
        for (const std::vector<Proposal>& group : propose_changes(*table_.definition, queries)) {
            const Proposal& first = group.front();
            // A query can hold what no definition can: a virtual column, a subquery, a function unknown here.
            try {
                if (!has_room_for(first.kind, group.size()))
                    continue;
                const auto is_worth_it = [&](BoundProposal& member) { return measure(member); };
                if (Trial trial = bind_trial(group); try_out(trial) && std::ranges::all_of(trial.members, is_worth_it))
                    trials.push_back(std::move(trial));
            } catch (const Error& error) {
                if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                    throw;
                advice_.notes.push_back("not tried: " + first.name + ' ' + first.definition + ": " + error.cause);
            }
        }
        return trials;
    }

    [[nodiscard]] BoundProposal bind_proposal(const Proposal& proposal) const {
        BoundProposal bound{proposal};
        if (proposal.kind == ChangeKind::index) {
            bound.index = parse_index("INDEX " + proposal.name + ' ' + proposal.definition);
            TableIndexes alone = table_;
            add_hypothetical_index(alone, table_, bound.index);
            bound.granules = alone.hypothetical_indexes.at(proposal.name);
            bound.columns = alone.definition->indexes.back().key.columns;
        } else {
            ProjectionDefinition definition =
                bind_projection(*table_.definition, parse_projection(proposal.name + proposal.definition));
            for (const ExprPtr& column : projection_key(definition))
                type_of(*column);
            bound.columns = definition.parent_columns;
            bound.projection = hypothetical_projection(table_, std::move(definition), options_.memory_limit);
        }
        return bound;
    }

    [[nodiscard]] Trial bind_trial(const std::vector<Proposal>& group) const {
        Trial trial;
        for (const Proposal& proposal : group)
            trial.members.push_back(bind_proposal(proposal));
        for (size_t i = 0; i < reads_.size(); ++i) {
            const std::vector<std::string>& names = reads_[i].read->query.columns;
            const auto bears_on_it = [&](const BoundProposal& member) { return has_any_of(member.columns, names); };
            if (names.empty() || std::ranges::any_of(trial.members, bears_on_it))
                trial.reads.push_back(i);
        }
        return trial;
    }

    /// Sets its size. False for a roll-up that is hardly one.
    bool measure(BoundProposal& proposal) const {
        const size_t parts = table_.parts.size();
        const ProjectionIndexes* projection = proposal.projection.get();
        proposal.bytes = sum_over_parts(parts, [&](size_t part) {
            if (projection != nullptr)
                return projection->parts[part].bytes;
            uint64_t bytes = 0;
            for (const std::string& granule : proposal.granules[part])
                bytes += granule.size();
            return bytes;
        });
        if (projection == nullptr || !projection->definition.is_aggregate)
            return true;
        const uint64_t kept =
            sum_over_parts(parts, [&](size_t part) { return projection->parts[part].index.granule_starts.back(); });
        const uint64_t rows = sum_over_parts(parts, [&](size_t part) { return table_.parts[part].rows; });
        return static_cast<double>(kept) <= densest_roll_up * static_cast<double>(rows);
    }

    [[nodiscard]] TableIndexes design_with(const Trial& trial) const {
        TableIndexes design = design_;
        for (const BoundProposal& member : trial.members) {
            if (member.projection) {
                design.projections.push_back(member.projection);
            } else {
                add_hypothetical_index(design, table_, member.index);
                design.hypothetical_indexes[member.index.name] = member.granules;
            }
        }
        return design;
    }

    /// Whether it saves enough beside what is adopted, and harms no query.
    bool try_out(Trial& trial) {
        const TableIndexes design = design_with(trial);
        trial.round = advice_.changes.size();
        trial.saved = 0;
        trial.costs.clear();
        const WorkloadRead* harmed = nullptr;
        for (const size_t position : trial.reads) {
            const WorkloadRead& read = reads_[position];
            const ReadCost& cost = trial.costs.emplace_back(costs_.cost(design, *read.read));
            if (cost.rows > harmless_growth * read.original.rows ||
                cost.bytes > harmless_growth * read.original.bytes || (cost.fails && !read.original.fails))
                harmed = &read;
            trial.saved += read.weight * (read.current.bytes - cost.bytes);
        }
        if (harmed != nullptr && trial.saved > notable_saving * total_bytes_)
            advice_.notes.push_back(
                fmt::format("left out, as it harms the query at {}, though it saves {:.0f}% overall: {} {}",
                            workload_[harmed->query].query.place(), 100 * trial.saved / total_bytes_,
                            trial.members.front().name, trial.members.front().definition));
        return harmed == nullptr && trial.saved > least_saving * total_bytes_;
    }

    [[nodiscard]] std::string alter_table() const {
        const TableName known = name_on_server(table_.definition->syntax, table_.name);
        return "ALTER TABLE " + (known.name.empty() ? quote_name_if_needed(table_.name) : known.sql());
    }

    void adopt(const Trial& trial) {
        for (auto member = trial.members.begin(); member != trial.members.end(); ++member) {
            const std::string subject =
                (member->kind == ChangeKind::index ? " INDEX " : " PROJECTION ") + quote_name_if_needed(member->name);
            advice_.changes.push_back({member->kind, member->name,
                                       alter_table() + " ADD" + subject + ' ' + member->definition,
                                       alter_table() + " MATERIALIZE" + subject, member->bytes});
            std::ranges::transform(member + 1, trial.members.end(), std::back_inserter(advice_.changes.back().needs),
                                   &Proposal::name);
        }
        AdvisedChange& change = advice_.changes.back();
        change.bytes_saved = static_cast<uint64_t>(trial.saved);
        const std::vector<ReadCost> before = costs_by_query();
        for (size_t i = 0; i < trial.reads.size(); ++i)
            reads_[trial.reads[i]].current = trial.costs[i];
        const std::vector<ReadCost> after = costs_by_query();
        for (size_t query = 0; query < workload_.size(); ++query) {
            if (before[query].marks == after[query].marks && before[query].bytes == after[query].bytes)
                continue;
            change.queries.push_back({query, before[query], after[query]});
            change.marks_saved += static_cast<int64_t>(
                (before[query].marks.value_or(0) - after[query].marks.value_or(0)) * workload_[query].query.count);
        }
        design_ = design_with(trial);
    }

    void prepare_for_projections() {
        const TableDefinition& definition = *table_.definition;
        if (adopted(ChangeKind::projection) == 0)
            return;
        if (definition.engine.kind != Engine::ordinary &&
            definition.settings.deduplicate_merge_projection_mode == "throw") {
            advice_.preparations.push_back(alter_table() +
                                           " MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild'");
            advice_.notes.push_back("each merge of a " + definition.engine.name + " table rebuilds its projections");
        }
        if (table_.has_deleted_rows && definition.settings.lightweight_mutation_projection_mode == "throw") {
            advice_.preparations.push_back(alter_table() +
                                           " MODIFY SETTING lightweight_mutation_projection_mode = 'rebuild'");
            advice_.notes.emplace_back("each DELETE FROM will rebuild the projections of the parts that it touches");
        }
    }

    const TableIndexes& table_;
    const std::vector<PlannedQuery>& workload_;
    const AdviceOptions& options_;
    TableIndexes design_; ///< With what is adopted.
    CostModel costs_;
    std::vector<WorkloadRead> reads_;
    double total_bytes_ = 0;
    uint64_t table_bytes_ = 0;
    Advice advice_;
};

void add_costs(std::vector<ReadCost>& totals, const std::vector<ReadCost>& costs) {
    for (size_t query = 0; query < totals.size(); ++query) {
        ReadCost& total = totals[query];
        const ReadCost& cost = costs[query];
        total.chosen = total.chosen ? total.chosen : cost.chosen;
        total.marks = cost.marks ? total.marks.value_or(0) + *cost.marks : total.marks;
        total.rows += cost.rows;
        total.bytes += cost.bytes;
    }
}

std::vector<const TableIndexes*> advised_tables(const PlannedTables& tables,
                                                const std::vector<PlannedQuery>& workload) {
    if (tables.home() != nullptr)
        return {tables.home()};
    std::vector<const TableIndexes*> read;
    for (const PlannedQuery& query : workload)
        for (const Scan& scan : query.plan().scans)
            if (std::ranges::count(read, scan.table) == 0)
                read.push_back(scan.table);
    return read;
}

} // namespace

Advice advise(const PlannedTables& tables, const std::vector<PlannedQuery>& workload, const AdviceOptions& options) {
    Advice all{.before = std::vector<ReadCost>(workload.size()), .after = std::vector<ReadCost>(workload.size())};
    for (const TableIndexes* table : advised_tables(tables, workload)) {
        table->require_rows("advice");
        all.tables.push_back(table->name);
        if (!table->has_data) {
            all.notes.push_back("no parts of " + table->name + " are at hand, so nothing is tried on it");
            continue;
        }
        Advice advice = Adviser(*table, workload, options).run();
        std::ranges::move(advice.preparations, std::back_inserter(all.preparations));
        std::ranges::move(advice.changes, std::back_inserter(all.changes));
        std::ranges::move(advice.notes, std::back_inserter(all.notes));
        add_costs(all.before, advice.before);
        add_costs(all.after, advice.after);
    }
    return all;
}

} // namespace parts
