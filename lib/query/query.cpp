#include "lib/query/query.h"

#include "lib/index/expr_shapes.h"
#include "lib/query/filter_rewrites.h"
#include "lib/query/subcolumn_reads.h"
#include "lib/query/windows.h"

#include <algorithm>

// Agrees with what the Planner and the pass tryPushDownFilter leave around a ReadFromMergeTree step.

namespace parts {
namespace {

bool calls_function(const ExprPtr& expr, std::string_view function) {
    return find_node(expr, [&](const Expr& node) { return node.function == function; }) != nullptr;
}

bool reads_single_rows(const AstPtr& node) {
    AstList windows;
    collect_windows(node, windows);
    return windows.empty() && !contains_aggregate(node);
}

long double sample_ratio(const Ast& ratio) {
    if (ratio.is_call("divide"))
        return sample_ratio(*ratio.arguments[0]) / sample_ratio(*ratio.arguments[1]);
    if (ratio.literal != LiteralKind::integer && ratio.literal != LiteralKind::floating)
        throw Error::usage("SAMPLE takes a number or a fraction", "write it as SAMPLE 0.1 or SAMPLE 1/10");
    return std::strtold(ratio.text.c_str(), nullptr);
}

SampleClause sample_clause(const FlatQuery& flat, const TableDefinition& table) {
    if (!table.sampling_key)
        throw Error::usage("the table has no SAMPLE BY key", "remove SAMPLE from the query");
    const SampleClause clause{sample_ratio(*flat.sample), flat.sample_offset ? sample_ratio(*flat.sample_offset) : 0};
    if (!(clause.size >= 0 && clause.offset >= 0 && clause.offset <= 1))
        throw Error::usage("SAMPLE is out of range", "give a size of 0 or more, and an offset from 0 to 1");
    return clause;
}

class QueryBinder {
public:
    QueryBinder(const FlatQuery& flat, const TableDefinition& table, const EmbeddedExpressions& embedded,
                const PlanSettings& settings)
        : flat_(flat), table_(table), settings_(settings), trees_(table, embedded, settings) {
        query_.scope = query_scope(table);
        query_.part_constants = part_constant_columns(table);
    }

    Query bind() {
        query_.final = flat_.final || (settings_.final && table_.engine.kind != Engine::ordinary);
        if (flat_.sample)
            query_.sample = sample_clause(flat_, table_);
        for (const AstPtr& key : flat_.aggregates ? flat_.group_by : flat_.distinct ? flat_.outputs : AstList{})
            add_key(key);
        for (size_t i = 0; i < flat_.conditions.size(); ++i) {
            add_condition(flat_.conditions[i]);
            own_conjuncts_ = i < flat_.own_conditions ? query_.conjuncts.size() : own_conjuncts_;
        }
        // A hint does not reach into a subquery.
        for (size_t i = own_conjuncts_; i < query_.conjuncts.size(); ++i)
            query_.conjuncts[i] = without_hints(query_.conjuncts[i], query_.scope);
        add_having();
        add_join_conditions();
        add_limit();
        for (const OuterCondition& outer : flat_.outer_conditions)
            add_outer_condition(outer);
        for (const AstList* clause : {&flat_.outputs, &flat_.other_reads})
            for (const AstPtr& item : *clause)
                add_read(item);
        read_order_by();
        finish_aggregates();
        add_sort();
        describe_grouping();
        query_.is_top_k = is_top_k();
        list_columns();
        // Subcolumns are chosen before any part of the filter is folded away.
        reads_.insert(reads_.end(), written_conditions_.begin(), written_conditions_.end());
        for (const AstPtr& output : flat_.source_outputs)
            reads_.push_back(bound(output));
        if (settings_.optimize_functions_to_subcolumns)
            hide_subcolumn_reads(query_, reads_, table_, flat_.through_subquery ? own_conjuncts_ : SIZE_MAX);
        return std::move(query_);
    }

private:
    ExprPtr bound(const AstPtr& node) { return trees_.bind(node); }

    /// A key or the argument of an aggregate, still sealed.
    ExprPtr bound_value(const AstPtr& node) { return rewrite_value(trees_.bind_sealed(node), query_.scope, settings_); }

    std::vector<ExprPtr> bound_conjuncts(const AstPtr& node) {
        return operands_of("and", trees_.opened(rewrite_condition(trees_.bind_sealed(node), query_.scope, settings_)));
    }

    void add_key(const AstPtr& written) {
        const ExprPtr key = bound_value(written);
        const bool plain = flat_.aggregates && groups_plainly() && settings_.optimize_injective_functions_in_group_by;
        if (!plain || !is_constant(key))
            query_.keys.push_back(trees_.opened(plain ? without_injective_wrappers(key) : key));
    }

    void add_join_conditions() {
        for (const AstPtr& on : flat_.join_conditions) {
            const auto& conjuncts =
                query_.join_conditions.emplace_back(on ? bound_conjuncts(on) : std::vector<ExprPtr>{});
            reads_.insert(reads_.end(), conjuncts.begin(), conjuncts.end());
        }
    }

    void add_limit() {
        if (!flat_.limit || flat_.aggregates || flat_.distinct || flat_.has_window)
            return;
        const auto rows = constant_number(bound(flat_.limit));
        const auto skipped = flat_.offset ? constant_number(bound(flat_.offset)) : 0.0;
        if (rows >= 1.0 && skipped >= 0.0)
            query_.limit = static_cast<uint64_t>(std::min(*rows + *skipped, 1e18));
    }

    void add_condition(const AstPtr& written) {
        if (contains_aggregate(written))
            throw Error::usage("WHERE holds an aggregate function", "move that condition to HAVING");
        written_conditions_.push_back(bound(written));
        for (const ExprPtr& conjunct : bound_conjuncts(written)) {
            const bool always = is_constant(conjunct) && true_rows(*conjunct->value)[0] != 0;
            if (calls_function(conjunct, array_join_item))
                reads_.push_back(conjunct);
            else if (!always)
                query_.conjuncts.push_back(conjunct);
        }
    }

    [[nodiscard]] bool groups_plainly() const { return flat_.group_modifier.empty() && !flat_.with_totals; }

    void add_outer_condition(const OuterCondition& outer) {
        const auto passes = [&](const ExprPtr& conjunct) {
            return !is_constant(conjunct) && std::ranges::all_of(outer.barriers, [&](const AstList& barrier) {
                std::vector<ExprPtr> keys;
                for (const AstPtr& key : barrier)
                    keys.push_back(bound(key));
                return !keys.empty() && over_inputs(conjunct, keys) != nullptr;
            });
        };
        for (const AstPtr& piece :
             reads_single_rows(outer.condition) ? AstList{outer.condition} : ast_conjuncts(outer.condition))
            if (groups_plainly() && reads_single_rows(piece))
                std::ranges::copy_if(bound_conjuncts(piece), std::back_inserter(query_.conjuncts), passes);
    }

    void add_having() {
        const bool pushes_down = groups_plainly();
        const auto first = static_cast<ptrdiff_t>(query_.conjuncts.size());
        for (const AstPtr& clause : flat_.having) {
            if (pushes_down && !contains_aggregate(clause)) {
                add_condition(clause);
                continue;
            }
            for (const AstPtr& conjunct : ast_conjuncts(clause)) {
                if (pushes_down && !contains_aggregate(conjunct))
                    add_condition(conjunct);
                else
                    add_read(conjunct);
            }
        }
        if (flat_.aggregates || (flat_.distinct && flat_.enclosed))
            drop_constant_conjuncts(first);
    }

    /// A constant filter stays above a sort, an aggregation or a DISTINCT.
    void drop_constant_conjuncts(ptrdiff_t first) {
        std::vector<ExprPtr>& conjuncts = query_.conjuncts;
        conjuncts.erase(std::remove_if(conjuncts.begin() + first, conjuncts.end(), is_constant), conjuncts.end());
    }

    void add_aggregate(const Ast& call) {
        ++aggregate_calls_;
        std::vector<ExprPtr> arguments;
        for (const AstPtr& argument : call.arguments)
            arguments.push_back(bound_value(argument));
        // count(x) matches as count() where x is never NULL, but x is read all the same.
        if (call.is_call("count") && arguments.size() == 1 && arguments[0]->type && !is_nullable(*arguments[0]->type))
            reads_.push_back(trees_.opened(arguments[0]));
        const bool reads_values = !std::ranges::all_of(arguments, is_constant);
        const std::vector<ExprPtr> keys = groups_plainly() ? query_.keys : std::vector<ExprPtr>{};
        for (AggregateUse& use :
             rewrite_aggregate(aggregate_use(call, std::move(arguments)), keys, query_.scope, settings_)) {
            for (ExprPtr& argument : use.arguments)
                argument = trees_.opened(argument);
            if (reads_values && use.is_plain_count() && flat_.through_subquery &&
                std::ranges::any_of(table_.projections, &ProjectionDefinition::is_aggregate))
                query_.inexact->add("whether a count of values above a subquery matches count() is not modelled");
            aggregates_.push_back(std::move(use));
        }
    }

    void finish_aggregates() {
        if (settings_.optimize_syntax_fuse_functions)
            fuse_quantiles(aggregates_);
        for (const AggregateUse& use : aggregates_)
            if (std::ranges::none_of(query_.aggregates, [&](const auto& known) { return use.is_served_by(known); }))
                query_.aggregates.push_back(use);
    }

    /// Terms after those that tell all groups apart are dropped.
    void read_order_by() {
        const bool truncates = !flat_.group_by.empty() && flat_.group_modifier.empty() &&
                               std::ranges::none_of(flat_.order_by, &OrderItem::has_modifier);
        std::vector<ExprPtr> seen;
        const auto is_decided = [&](const ExprPtr& key) { return over_inputs(key, seen) != nullptr; };
        for (const OrderItem& item : flat_.order_by) {
            add_read(item.expression);
            if (!truncates || !reads_single_rows(item.expression))
                continue;
            seen.push_back(without_injective_wrappers(bound(item.expression)));
            if (std::ranges::all_of(query_.keys, is_decided))
                break;
        }
    }

    /// Takes an expression apart into its aggregates and what is computed from single rows.
    void add_read(const AstPtr& node) {
        if (node->kind == AstKind::lambda) {
            for (const std::string& name : identifiers_in(*node))
                reads_.push_back(bound(make_identifier(name)));
        } else if (is_aggregate_call(*node)) {
            add_aggregate(*node);
        } else if (node->is_call("over") && !node->parameters.empty()) {
            windows_.push_back(node);
            std::ranges::for_each(node->arguments.front()->arguments, [&](const AstPtr& item) { add_read(item); });
            std::for_each(node->arguments.begin() + 1, node->arguments.end(),
                          [&](const AstPtr& item) { add_read(item); });
        } else if (contains_aggregate(node) || (flat_.has_window && !node->arguments.empty())) {
            std::ranges::for_each(node->arguments, [&](const AstPtr& item) { add_read(item); });
        } else {
            reads_.push_back(bound(node));
        }
    }

    [[nodiscard]] bool keeps_source_order() const {
        if (flat_.source_order.empty())
            return false;
        if (flat_.aggregates)
            return std::ranges::any_of(query_.aggregates, &AggregateUse::depends_on_order);
        return windows_.empty() ? flat_.order_by.empty() : first_window_sort(windows_).empty();
    }

    void add_sort() {
        if (keeps_source_order()) {
            sort_by(flat_.source_order);
            reads_.insert(reads_.end(), query_.sort.begin(), query_.sort.end());
            drop_constant_conjuncts(static_cast<ptrdiff_t>(own_conjuncts_));
        } else if (!flat_.aggregates && !flat_.distinct) {
            for (const AstPtr& term : windows_.empty() ? AstList{} : first_window_sort(windows_))
                query_.sort.push_back(bound(term));
            query_.terms_in_key_order = query_.sort.size();
            if (windows_.empty())
                sort_by(flat_.order_by);
        }
    }

    void sort_by(const std::vector<OrderItem>& order) {
        for (const OrderItem& item : order) {
            const ExprPtr term = bound(item.expression);
            if (is_constant(term))
                continue;
            // A key holds NULL and NaN last, so read backwards it gives them first.
            const bool has_nulls = term->type && (is_nullable(*term->type) || bare_type(term->type)->is_float());
            if (query_.terms_in_key_order == query_.sort.size() && !item.collated &&
                (!has_nulls || item.descending == item.nulls_first))
                ++query_.terms_in_key_order;
            if (query_.sort.empty())
                query_.sorts_descending = item.descending;
            fills_gaps_ |= item.has_modifier && !item.collated && !item.nulls_first;
            query_.sort.push_back(term);
        }
    }

    [[nodiscard]] bool is_top_k() const {
        const uint64_t most_rows = settings_.query_plan_max_limit_for_top_k_optimization;
        return query_.limit && (most_rows == 0 || *query_.limit <= most_rows) && flat_.limit_follows_sort &&
               !query_.sort.empty() && query_.sort.front()->kind == ExprKind::column && !fills_gaps_ && !query_.final &&
               !flat_.array_joined && !query_.multiplies_rows && !settings_.exact_rows_before_limit;
    }

    bool multiplies_rows() {
        std::vector<ExprPtr> early = query_.conjuncts;
        for (const auto* list : {&query_.keys, &query_.sort})
            early.insert(early.end(), list->begin(), list->end());
        for (const AggregateUse& use : query_.aggregates)
            early.insert(early.end(), use.arguments.begin(), use.arguments.end());
        const bool waits = flat_.aggregates || flat_.distinct || flat_.has_window || !flat_.order_by.empty();
        for (const AstPtr& output : waits ? flat_.source_outputs : flat_.limited ? flat_.outputs : AstList{})
            early.push_back(bound(output));
        return std::ranges::any_of(early, [](const ExprPtr& expr) { return calls_function(expr, "arrayJoin"); });
    }

    void describe_grouping() {
        query_.multiplies_rows = multiplies_rows();
        const bool direct = !flat_.array_joined && !query_.multiplies_rows && flat_.group_modifier != "GROUPING SETS" &&
                            !keeps_source_order();
        query_.groups = direct && (flat_.aggregates || (flat_.distinct && !flat_.has_window));
        query_.is_distinct = query_.groups && !flat_.aggregates;
        // A NOT over what only a rewrite makes constant is still a filter.
        const bool filters =
            !query_.conjuncts.empty() || std::ranges::count(written_conditions_, "not", &Expr::function) != 0;
        query_.is_trivial_count = query_.groups && !filters && aggregate_calls_ == 1 && flat_.group_by.empty() &&
                                  !flat_.through_subquery && !flat_.has_prewhere && !query_.final && !query_.sample &&
                                  query_.aggregates.size() == 1 && query_.aggregates.front().is_plain_count();
    }

    void list_columns() {
        std::vector<ExprPtr> all = reads_;
        for (const auto* list : {&query_.conjuncts, &query_.keys})
            all.insert(all.end(), list->begin(), list->end());
        for (const AggregateUse& use : query_.aggregates)
            all.insert(all.end(), use.arguments.begin(), use.arguments.end());
        for (ExprPtr& expr : all)
            expr = without_hints(expr, query_.scope);
        for (const NameAndType& column : required_columns(all))
            if (table_.find_column(column.name) != nullptr)
                query_.columns.push_back(column.name);
    }

    const FlatQuery& flat_;
    const TableDefinition& table_;
    const PlanSettings& settings_;
    TreeBinder trees_;
    Query query_;
    std::vector<AggregateUse> aggregates_; ///< As they are met, some more than once.
    std::vector<ExprPtr> reads_; ///< What is computed from rows besides the filter, the keys and the aggregates.
    AstList windows_;
    std::vector<ExprPtr> written_conditions_;
    bool fills_gaps_ = false; ///< The sort has WITH FILL.
    size_t aggregate_calls_ = 0;
    size_t own_conjuncts_ = 0; ///< The first conjuncts, which stand in the SELECT that names the table.
};

} // namespace

Query bind_query(const FlatQuery& flat, const TableDefinition& table, const EmbeddedExpressions& embedded,
                 const PlanSettings& settings) {
    return QueryBinder(flat, table, embedded, settings).bind();
}

} // namespace parts
