#include "lib/plan/projections/choice.h"

#include "lib/index/expr_shapes.h"
#include "lib/plan/projections/matching.h"
#include "lib/plan/projections/projection_cost.h"
#include "lib/plan/pruning/top_k.h"
#include "lib/query/call_rewrites.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <fmt/core.h>

// Agrees with the passes optimizeUseAggregateProjections and optimizeUseNormalProjections. Without data there are no
// marks to compare, and the keys that the filter uses decide.

namespace parts {
namespace {

/// A projection that can answer the query and has been costed.
struct Contender {
    size_t position = 0;
    ProjectionCost cost;
    bool order_helps = false;
};

/// A projection's key sees an indexHint only if the query reads none of its columns.
std::vector<ExprPtr> conjuncts_for_projections(const Query& query) {
    const auto is_read = [&](const NameAndType& column) { return std::ranges::count(query.columns, column.name) != 0; };
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    for (ExprPtr& conjunct : conjuncts)
        if (std::ranges::any_of(required_columns(*conjunct), is_read))
            conjunct = without_hints(conjunct, query.scope);
    return conjuncts;
}

class ReadChooser {
public:
    ReadChooser(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                const TableRead& table_read)
        : table_(table), projections_(table.projections), query_(query), settings_(settings),
          filter_(conjuncts_for_projections(query), query.scope, query.inexact), table_read_(table_read),
          base_(table_read.costed) {
        plan_.has_data = table.has_data;
        plan_.uses = table_read.uses;
        plan_.settings = settings;
        plan_.steps = table_read.steps;
        plan_.total_marks = table_read.steps.front().marks;
        plan_.base_marks = count_marks(table_read.parts);
        plan_.failure = table_read.failure;
        if (!table.has_data)
            plan_.base_marks = std::nullopt;
        for (const auto& projection : projections_)
            plan_.candidates.push_back(
                {projection->definition.name, projection->definition.is_aggregate, projection->hypothetical});
    }

    Plan run() {
        if (is_trivial_count()) {
            plan_.base_marks = std::nullopt;
            plan_.failure = std::nullopt;
            plan_.is_from_metadata = true;
            explain_rest("the parts' row counts answer the query");
            return std::move(plan_);
        }
        const std::string obstacle = obstacle_to_projections();
        for (size_t position = 0; obstacle.empty() && position < projections_.size(); ++position)
            plan_.candidates[position].could_serve = merit_by_definition(position).has_value();
        if (obstacle.empty() && is_min_max_count()) {
            plan_.chosen = min_max_count_projection;
            plan_.is_from_metadata = true;
            explain_rest("the parts' metadata answers the query");
        } else if (!table_.has_data) {
            if (obstacle.empty())
                pick_by_definition();
            explain_rest(obstacle);
            check_forced_projection();
        } else {
            if (obstacle.empty())
                pick_projections();
            explain_rest(obstacle.empty() ? "no part is left to read" : obstacle);
            finish_reads();
            check_forced_projection();
        }
        for (size_t position = 0; position < projections_.size(); ++position)
            if (plan_.candidates[position].name == plan_.chosen)
                plan_.uses.projection_key_columns = leading_columns_of(position);
        return std::move(plan_);
    }

private:
    [[nodiscard]] bool is_forced() const {
        return settings_.force_optimize_projection || settings_.prefer_optimize_projection;
    }
    [[nodiscard]] bool ignores_cost() const { return is_forced() && settings_.follows_26_10(); }
    [[nodiscard]] bool applies_patches() const { return table_.has_patch_parts && settings_.apply_patch_parts; }
    [[nodiscard]] bool may_use_implicit() const {
        return settings_.optimize_use_implicit_projections && !table_.has_deleted_rows;
    }

    [[nodiscard]] bool is_trivial_count() const {
        return query_.is_trivial_count && settings_.optimize_trivial_count_query && !table_.has_deleted_rows &&
               !applies_patches() && !settings_.aggregate_functions_null_for_empty;
    }

    [[nodiscard]] bool is_min_max_count() const {
        return may_use_implicit() && matches_min_max_count(*table_.definition, query_) &&
               (!table_.has_data || any_partition_passes(table_, query_)) && !needs_missing_final_mark();
    }

    /// The greatest value of the primary key stands in the final mark.
    [[nodiscard]] bool needs_missing_final_mark() const {
        const std::vector<ExprPtr>& key = table_.definition->primary_key.expressions;
        const auto is_greatest_key = [&](const AggregateUse& use) {
            return use.function == "max" && position_in(key, *use.arguments.front()) == 0;
        };
        return std::ranges::any_of(query_.aggregates, is_greatest_key) &&
               !std::ranges::all_of(table_.parts, &Part::has_final_mark);
    }

    [[nodiscard]] std::string obstacle_to_projections() const {
        if (!settings_.optimize_use_projections)
            return "optimize_use_projections is 0";
        if (query_.final || query_.sample)
            return fmt::format("a query with {} reads no projection", query_.final ? "FINAL" : "SAMPLE");
        if (applies_patches())
            return "the table has patch parts from a lightweight UPDATE, which projections do not reflect";
        if (settings_.aggregate_functions_null_for_empty)
            return "aggregate_functions_null_for_empty is 1";
        return query_.multiplies_rows ? "the query calls arrayJoin as it reads; an ARRAY JOIN clause is no obstacle"
                                      : "";
    }

    void fail(std::string code, std::string cause) {
        if (!plan_.failure)
            plan_.failure = {std::move(code), std::move(cause)};
    }

    /// A projection keeps the first reason that it is given.
    void explain(size_t position, std::string reason) {
        if (plan_.candidates[position].reason.empty())
            plan_.candidates[position].reason = std::move(reason);
    }

    /// Why a projection cannot answer the query; nothing if it can.
    [[nodiscard]] std::optional<Mismatch> mismatch_of(size_t position) const {
        std::optional<Mismatch> mismatch = projection_mismatch(projections_[position]->definition, query_);
        if (!mismatch && !table_read_.direct_read_index.empty())
            return Mismatch{"part of the filter is read from the text index " + table_read_.direct_read_index +
                            ", which no projection has"};
        return mismatch;
    }

    void explain_rest(const std::string& reason, std::optional<bool> aggregate = std::nullopt) {
        for (size_t position = 0; position < projections_.size(); ++position)
            if (plan_.candidates[position].is_aggregate == aggregate.value_or(plan_.candidates[position].is_aggregate))
                explain(position, reason);
    }

    /// The projections of one kind that are to be examined.
    std::vector<size_t> examined(bool aggregate) {
        std::vector<size_t> positions;
        std::optional<size_t> preferred;
        for (size_t position = 0; position < projections_.size(); ++position) {
            if (plan_.candidates[position].is_aggregate != aggregate)
                continue;
            positions.push_back(position);
            if (plan_.candidates[position].name == settings_.preferred_optimize_projection_name)
                preferred = position;
        }
        if (!preferred)
            return positions;
        for (const size_t position : positions)
            if (position != *preferred)
                explain(position,
                        "preferred_optimize_projection_name is " + settings_.preferred_optimize_projection_name);
        return {*preferred};
    }

    /// Whether the force_* settings let a projection with this condition be searched.
    bool passes_forced_indexes(size_t position, const KeyCondition& condition) {
        const std::string& name = plan_.candidates[position].name;
        if (settings_.force_primary_key && condition.is_useless()) {
            const std::string cause = "force_primary_key is set, but the filter does not use the key of " + name;
            explain(position, cause);
            if (!settings_.follows_26_10() || name == settings_.force_optimize_projection_name)
                fail("INDEX_NOT_USED", cause);
            return false;
        }
        if (settings_.use_skip_indexes && !settings_.force_data_skipping_indices.empty())
            fail("INDEX_NOT_USED",
                 "force_data_skipping_indices is set, but the projection " + name + " has no such index");
        return true;
    }

    /// An aggregate projection stores its keys as columns, so the filter does not look inside them.
    [[nodiscard]] Filter filter_over(const ProjectionDefinition& projection) const {
        if (!projection.is_aggregate)
            return filter_;
        std::vector<ExprPtr> conjuncts = conjuncts_for_projections(query_);
        for (ExprPtr& conjunct : conjuncts)
            if (ExprPtr over_keys = over_inputs(conjunct, projection_key(projection)))
                conjunct = std::move(over_keys);
        return {conjuncts, query_.scope, query_.inexact};
    }

    /// Searches a projection's index, which may shrink the base read. Nothing if it covers no part.
    std::optional<ProjectionCost> search(size_t position, bool can_answer) {
        const ProjectionIndexes& projection = *projections_[position];
        const Filter filter = filter_over(projection.definition);
        const KeyCondition condition(filter, projection_key(projection.definition));
        PartReads remaining = base_;
        ProjectionCost cost = cost_projection(projection, condition, query_, settings_, remaining);
        const bool covers = cost.uncovered.size() < base_.size();
        if (covers && !passes_forced_indexes(position, condition))
            return std::nullopt;
        Candidate& candidate = plan_.candidates[position];
        if (can_answer && candidate.reason.empty())
            candidate.cost = cost;
        if (!covers) {
            explain(position, "none of the parts to read has it");
            return std::nullopt;
        }
        if (!can_answer && projection.definition.stores_parent_offsets)
            use_as_index(position, cost.reads);
        candidate.parts_excluded += base_.size() - remaining.size();
        if (candidate.parts_excluded != 0 && candidate.role == ProjectionRole::unused)
            candidate.role = ProjectionRole::filter;
        base_ = std::move(remaining);
        return cost;
    }

    /// A projection that stores _part_offset finds the rows to read in the parts that are large enough, provided that
    /// its key rules out anything at all.
    void use_as_index(size_t position, const PartReads& found) {
        const ProjectionIndexes& projection = *projections_[position];
        const auto is_whole = [&](const PartRead& read) {
            return count_marks(read.ranges) == projection.parts[read.part].index.granules();
        };
        Candidate& candidate = plan_.candidates[position];
        candidate.index_reads.clear();
        if (found.size() == base_.size() && std::ranges::all_of(found, is_whole))
            return;
        for (const PartRead& read : found) {
            const uint64_t table_rows = std::ranges::lower_bound(base_, read.part, {}, &PartRead::part)->rows;
            if (read.rows <= settings_.max_projection_rows_to_use_projection_index &&
                table_rows >= settings_.min_table_rows_to_use_projection_index)
                candidate.index_reads.push_back(read);
        }
    }

    /// Whether a contender beats the table; if not, it is told why.
    bool beats_table(const Contender& contender) {
        const uint64_t marks = contender.cost.marks();
        const uint64_t base = count_marks(base_);
        const bool wins_tie =
            plan_.candidates[contender.position].is_aggregate || base == 0 || contender.order_helps || is_forced();
        if (marks < base || (marks == base && wins_tie) || ignores_cost())
            return true;
        const ProjectionDefinition& projection = projections_[contender.position]->definition;
        const bool key_is_used = !KeyCondition(filter_over(projection), projection_key(projection)).is_useless();
        const std::string verdict = marks > base ? fmt::format("it reads more marks than the table ({} against {})",
                                                               format_count(marks), format_count(base))
                                                 : "it reads as many marks as the table, and its order does not help";
        explain(contender.position, verdict + (key_is_used ? "" : "; the filter does not use its key"));
        return false;
    }

    /// Reads the best of the contenders, which leaves only its uncovered parts in the base read.
    bool read_best(std::vector<Contender> contenders) {
        if (contenders.empty())
            return false;
        const auto rank = [](const Contender& c) { return std::pair(c.cost.marks(), !c.order_helps); };
        Contender& best = *std::ranges::min_element(contenders, {}, rank);
        Candidate& winner = plan_.candidates[best.position];
        for (const Contender& other : contenders) {
            const char* how = other.cost.marks() > best.cost.marks() ? "{} reads fewer marks"
                              : rank(other) != rank(best)            ? "{} reads as many marks, and its order helps"
                                                                     : "{} reads as many marks, and is declared first";
            if (&other != &best)
                explain(other.position, fmt::format(fmt::runtime(how), winner.name));
        }
        winner.role = ProjectionRole::read;
        winner.reason = winning_reason(best);
        if (!plan_.chosen)
            plan_.chosen = winner.name;
        std::erase_if(base_, [&](const PartRead& part) {
            return !std::ranges::binary_search(best.cost.uncovered, part.part, {}, &UncoveredPart::part);
        });
        plan_.reads.push_back({winner.name, std::move(best.cost.reads)});
        return true;
    }

    [[nodiscard]] std::string winning_reason(const Contender& best) const {
        if (plan_.chosen)
            return fmt::format("it serves {} that {} leaves, with {}", counted(best.cost.reads.size(), "part"),
                               *plan_.chosen, counted(best.cost.projection_marks, "mark"));
        const uint64_t base = count_marks(base_);
        if (best.cost.marks() < base || base == 0)
            return "fewest marks";
        if (best.cost.marks() == base && plan_.candidates[best.position].is_aggregate)
            return "it reads as many marks as the table, and an aggregate projection wins a tie";
        if (best.cost.marks() == base && best.order_helps)
            return "it reads as many marks as the table, and its order serves the sort";
        return "a setting forces a projection, and this is the cheapest";
    }

    bool pick_aggregate() {
        std::vector<Contender> contenders;
        for (const size_t position : examined(true)) {
            if (auto mismatch = mismatch_of(position))
                explain(position, std::move(mismatch->reason));
            else if (auto cost = base_.empty() ? std::nullopt : search(position, true))
                if (Contender contender{position, std::move(*cost)}; beats_table(contender))
                    contenders.push_back(std::move(contender));
        }
        return read_best(std::move(contenders));
    }

    /// Counts the granules in which every row matches from their marks, which leaves the others to read.
    void pick_exact_count() {
        for (PartRead& part : base_) {
            if (part.exact.empty())
                continue;
            plan_.chosen = exact_count_projection;
            MarkRanges exact = std::move(part.exact);
            part = part_read(part.part, subtract_ranges(part.ranges, exact), table_.granule_starts(part.part));
            part.exact = std::move(exact);
        }
        std::erase_if(base_, [](const PartRead& part) { return part.ranges.empty(); });
    }

    [[nodiscard]] std::string obstacle_to_normal_projections() const {
        const KeyDefinition& key = table_.definition->sorting_key;
        if (settings_.optimize_aggregation_in_order && query_.groups && !query_.is_distinct && !key.empty() &&
            position_in(query_.keys, *key.expressions.front()))
            return "optimize_aggregation_in_order reads the table in the order of its own key";
        const bool sorts = !query_.sort.empty() && settings_.optimize_read_in_order;
        return sorts || !query_.conjuncts.empty() || has_top_k_filter(query_, settings_) || is_forced()
                   ? ""
                   : "the query has neither a filter nor a sort for it to serve";
    }

    bool pick_normal() {
        const std::string obstacle = obstacle_to_normal_projections();
        std::vector<Contender> contenders;
        for (const size_t position : examined(false)) {
            const ProjectionIndexes& projection = *projections_[position];
            if (auto mismatch = where_mismatch(projection.definition, query_)) {
                explain(position, std::move(mismatch->reason));
            } else if (auto missing = mismatch_of(position)) {
                explain(position, std::move(missing->reason));
                if (obstacle.empty() && !base_.empty() && may_filter(projection))
                    search(position, false);
            } else if (!obstacle.empty()) {
                explain(position, obstacle);
            } else if (auto cost = base_.empty() ? std::nullopt : search(position, true)) {
                const bool helps =
                    settings_.optimize_read_in_order && order_helps(projection_key(projection.definition), query_);
                if (Contender contender{position, std::move(*cost), helps}; beats_table(contender))
                    contenders.push_back(std::move(contender));
            }
        }
        return read_best(std::move(contenders));
    }

    /// A projection whose key the filter does not use excludes nothing, so only a force_* setting makes it matter.
    [[nodiscard]] bool may_filter(const ProjectionIndexes& projection) const {
        return settings_.optimize_use_projection_filtering && !query_.conjuncts.empty() &&
               (settings_.force_primary_key || !settings_.force_data_skipping_indices.empty() ||
                projection.definition.where ||
                !KeyCondition(filter_, projection_key(projection.definition)).is_useless());
    }

    void pick_projections() {
        const PartReads with_exact_ranges = base_;
        for (PartRead& part : base_)
            part.exact.clear();
        const bool counts_rows = query_.groups && query_.keys.empty() && query_.aggregates.size() == 1 &&
                                 query_.aggregates.front().is_plain_count();
        if (!pick_aggregate() && counts_rows && may_use_implicit()) {
            for (PartRead& part : base_)
                part.exact = std::ranges::lower_bound(with_exact_ranges, part.part, {}, &PartRead::part)->exact;
            pick_exact_count();
        }
        if (plan_.chosen && base_.empty())
            explain_rest(*plan_.chosen + " takes precedence and leaves nothing to read", false);
        while (pick_normal() && !base_.empty()) {
        }
    }

    [[nodiscard]] std::vector<std::string> leading_columns_of(size_t position) const {
        const ProjectionDefinition& projection = projections_[position]->definition;
        const std::vector<ExprPtr>& key = projection_key(projection);
        std::vector<std::string> names;
        for (const ExprPtr& column : std::span(key).first(count_leading_columns(filter_over(projection), key)))
            names.push_back(readable_text(*column));
        return names;
    }

    /// How well a projection serves the query when there are no marks to count; nothing if it does not.
    [[nodiscard]] std::optional<size_t> merit_by_definition(size_t position) const {
        const ProjectionDefinition& projection = projections_[position]->definition;
        if (mismatch_of(position))
            return std::nullopt;
        if (projection.is_aggregate)
            return SIZE_MAX - projection_key(projection).size();
        const size_t used = leading_columns_of(position).size();
        const bool serves_sort = settings_.optimize_read_in_order && order_helps(projection_key(projection), query_);
        if (used == 0 && !serves_sort && !projection.where && !is_forced())
            return std::nullopt;
        return 2 * used + (serves_sort ? 1 : 0);
    }

    /// Whether the table's own key serves the filter better than a normal projection's. Each serves it better if it has
    /// all the other's used columns, and more. Nothing if only the data can tell.
    [[nodiscard]] std::optional<bool> table_key_is_better(size_t position) const {
        const std::vector<std::string> own = leading_columns_of(position);
        const std::set<std::string> of_projection(own.begin(), own.end());
        const std::set<std::string> of_table(plan_.uses.key_columns.begin(), plan_.uses.key_columns.end());
        if (of_table.empty() || ignores_cost())
            return false;
        if (of_table == of_projection || projections_[position]->definition.where)
            return std::nullopt;
        if (std::ranges::includes(of_table, of_projection))
            return true;
        return std::ranges::includes(of_projection, of_table) ? std::optional(false) : std::nullopt;
    }

    /// Whether a projection stays in the running without data. If not, it is told why.
    bool competes_by_definition(size_t position) {
        const ProjectionDefinition& projection = projections_[position]->definition;
        Candidate& candidate = plan_.candidates[position];
        const Filter filter = filter_over(projection);
        const KeyCondition condition(filter, projection_key(projection));
        if (const auto mismatch = mismatch_of(position)) {
            explain(position, mismatch->reason);
            const bool filters = !projection.is_aggregate && !where_mismatch(projection, query_) &&
                                 may_filter(*projections_[position]) && passes_forced_indexes(position, condition);
            if (filters && projection.stores_parent_offsets && !leading_columns_of(position).empty()) {
                candidate.role = ProjectionRole::filter;
                plan_.uses.projection_indexes.push_back(candidate.name);
            }
            return false;
        }
        if (const std::string obstacle = projection.is_aggregate ? "" : obstacle_to_normal_projections();
            !obstacle.empty())
            explain(position, obstacle);
        else if (passes_forced_indexes(position, condition) && !candidate.could_serve)
            explain(position, "the filter does not use the first column of its key, " +
                                  readable_text(*projection_key(projection).front()));
        else if (!projection.is_aggregate && table_key_is_better(position).value_or(false))
            explain(position, "the filter uses more of the table's own key");
        return candidate.reason.empty();
    }

    /// The aggregate projection with the fewest keys, else the one whose key the filter uses furthest.
    void pick_by_definition() {
        std::optional<size_t> best;
        for (const bool aggregate : {true, false}) {
            for (const size_t position : best ? std::vector<size_t>{} : examined(aggregate))
                if (competes_by_definition(position) &&
                    (!best || merit_by_definition(position) > merit_by_definition(*best)))
                    best = position;
        }
        if (!best)
            return;
        Candidate& winner = plan_.candidates[*best];
        winner.role = ProjectionRole::read;
        winner.reason = winner.is_aggregate                 ? "it stores the aggregates"
                        : leading_columns_of(*best).empty() ? "it has the columns, and its order or its WHERE helps"
                                                            : "it has the columns, and the filter uses its key";
        if (!winner.is_aggregate && !table_key_is_better(*best).has_value())
            plan_.inexact.emplace_back("the filter also uses the table's own key, so the data decides the choice");
        plan_.chosen = winner.name;
        plan_.reads.push_back({winner.name});
        for (size_t position = 0; position < projections_.size(); ++position) {
            const auto mismatch = mismatch_of(position);
            explain(position, mismatch ? mismatch->reason : "it can answer too, but " + winner.name + " fits no worse");
        }
    }

    /// Applies the skip indexes that waited for the choice, and names the projections that serve as indexes.
    void finish_table_read() {
        const PartReads& pruned = table_read_.parts;
        for (PartRead& read : base_) {
            const auto kept = std::ranges::lower_bound(pruned, read.part, {}, &PartRead::part);
            const bool is_kept = kept != pruned.end() && kept->part == read.part;
            read = part_read(read.part, is_kept ? intersect_ranges(read.ranges, kept->ranges) : MarkRanges{},
                             table_.granule_starts(read.part));
        }
        std::erase_if(base_, [](const PartRead& part) { return part.ranges.empty(); });
        for (Candidate& candidate : plan_.candidates) {
            std::erase_if(candidate.index_reads, [&](const PartRead& read) {
                return !std::ranges::binary_search(base_, read.part, {}, &PartRead::part);
            });
            if (!candidate.index_reads.empty()) {
                candidate.role = ProjectionRole::filter;
                plan_.uses.projection_indexes.push_back(candidate.name);
            }
        }
    }

    void finish_reads() {
        finish_table_read();
        if (!base_.empty())
            plan_.reads.push_back({"", std::move(base_)});
        uint64_t marks = 0;
        for (const PlanRead& read : plan_.reads)
            marks += count_marks(read.parts);
        plan_.marks = marks;
    }

    void check_forced_projection() {
        if (!settings_.optimize_use_projections || (table_.has_data && table_.parts.empty()))
            return;
        if (settings_.force_optimize_projection && !plan_.chosen)
            fail("PROJECTION_NOT_USED", "force_optimize_projection is set, but no projection is read");
        const std::string& name = settings_.force_optimize_projection_name;
        if (!name.empty() && plan_.chosen != name && std::ranges::count(plan_.reads, name, &PlanRead::projection) == 0)
            fail("INCORRECT_DATA", "force_optimize_projection_name is " + name + ", but that projection is not read");
    }

    const TableIndexes& table_;
    const Projections& projections_;
    const Query& query_;
    const PlanSettings& settings_;
    Filter filter_;
    const TableRead& table_read_;
    PartReads base_; ///< What is still to be read from the table.
    Plan plan_;
};

} // namespace

Plan choose_reads(const TableIndexes& table, const Query& query, const PlanSettings& settings,
                  const TableRead& table_read) {
    return ReadChooser(table, query, settings, table_read).run();
}

Plan choose_reads(const TableIndexes& table, const Query& query, const PlanSettings& settings) {
    return choose_reads(table, query, settings, prune_table(table, query, settings));
}

} // namespace parts
