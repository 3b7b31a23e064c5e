#include "lib/query/select_rows.h"

#include "formats/column/distinct_keys.h"
#include "formats/column/encodings/row_binary.h"
#include "lib/index/expr_shapes.h"
#include "lib/rows/sort/key_order.h"
#include "lib/rows/source/part_rows.h"
#include "lib/schema/binding.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

constexpr size_t most_result_rows = 1'000'000;

struct Aggregation {
    ExprPtr result; ///< A column, or opaque.
    std::vector<ExprPtr> arguments;
    AggregateFunctionPtr function;
};

Aggregation bind_aggregation(const AggregateUse& use) {
    Aggregation bound{.arguments = use.arguments};
    try {
        AggregateSignature signature{.function = use.function, .parameters = use.parameters};
        for (const ExprPtr& argument : use.arguments)
            signature.arguments.push_back(type_of(*argument));
        bound.function = AggregateFunction::resolve_call(signature);
        bound.result = column_expr(use.text(), bound.function->result_type());
    } catch (const Error& error) {
        if (error.kind != ErrorKind::refused)
            throw;
        bound.result = opaque_expr(use.text(), error.cause);
    }
    return bound;
}

/// Binds what stands above an aggregation, with each aggregate as a column.
class ResultBinder {
public:
    explicit ResultBinder(TreeBinder& binder) : binder_(binder) {}

    ExprPtr bind(const AstPtr& node) { return binder_.bind(with_aggregates_named(node)); }
    [[nodiscard]] const std::vector<Aggregation>& aggregations() const { return aggregations_; }

private:
    AstPtr with_aggregates_named(const AstPtr& node) {
        if (node->is_call("over"))
            return binder_.name_for(opaque_expr(canonical_text(*node), "a window function cannot be computed"));
        AstList arguments;
        for (const AstPtr& argument : node->arguments)
            arguments.push_back(with_aggregates_named(argument));
        if (!is_aggregate_call(*node))
            return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
        std::vector<ExprPtr> values;
        for (const AstPtr& argument : arguments)
            values.push_back(binder_.bind(argument));
        return binder_.name_for(
            aggregations_.emplace_back(bind_aggregation(aggregate_use(*node, std::move(values)))).result);
    }

    TreeBinder& binder_;
    std::vector<Aggregation> aggregations_;
};

std::vector<ColumnPtr> evaluate_all(const std::vector<ExprPtr>& expressions, const Block& block) {
    std::vector<ColumnPtr> values;
    for (const ExprPtr& expression : expressions)
        values.push_back(evaluate(*expression, block));
    return values;
}

Block passing_rows(Block block, const std::vector<ExprPtr>& conditions) {
    for (const ExprPtr& condition : conditions)
        block = filter_rows(block, true_rows(*evaluate(*condition, block)));
    return block;
}

/// Keeps the first row of each distinct value, or every row.
class RowCollector {
public:
    RowCollector(const std::vector<ExprPtr>& expressions, bool distinct)
        : expressions_(expressions), distinct_(distinct) {
        for (const ExprPtr& expression : expressions)
            columns.emplace_back(type_of(*expression));
    }

    /// Gives each row's place among those kept.
    Buffer<uint32_t> add(const Block& block) {
        const std::vector<ColumnPtr> values = evaluate_all(expressions_, block);
        Buffer<uint32_t> places;
        Buffer<uint32_t> fresh;
        Bytes key;
        for (uint32_t row = 0; row < block.rows; ++row) {
            key.clear();
            for (size_t i = 0; distinct_ && i < values.size(); ++i)
                write_value(*values[i], row, key);
            const uint32_t place = distinct_ ? seen_.insert({key.data(), key.size()}) : static_cast<uint32_t>(rows);
            places.push_back(place);
            if (place == rows) {
                fresh.push_back(row);
                ++rows;
            }
        }
        if (rows > most_result_rows)
            throw Error::refused("a subquery of more than 1,000,000 rows is not computed");
        for (size_t i = 0; i < values.size(); ++i)
            columns[i].append_rows(*values[i], fresh);
        return places;
    }

    std::vector<Column> columns;
    size_t rows = 0;

private:
    std::vector<ExprPtr> expressions_;
    bool distinct_;
    DistinctKeys seen_;
};

class SelectRunner {
public:
    SelectRunner(const FlatQuery& flat, TreeBinder& binder) : flat_(flat), binder_(binder), above_(binder) {
        if (flat.final || flat.sample || flat.array_joined || flat.has_window || !flat.group_modifier.empty() ||
            !flat.other_reads.empty() || std::ranges::any_of(flat.order_by, &OrderItem::has_modifier))
            throw Error::refused(
                "a subquery with FINAL, SAMPLE, ARRAY JOIN, LIMIT BY, a window or a modifier is not computed");
        for (const AstPtr& condition : flat.conditions)
            conditions_.push_back(binder.bind(condition));
        for (const AstPtr& key : flat.group_by)
            keys_.push_back(binder.bind(key));
        for (const AstPtr& condition : flat.having)
            (flat.aggregates ? having_ : conditions_).push_back(above_.bind(condition));
        for (const AstPtr& output : flat.outputs)
            values_.push_back(above_.bind(output));
        if (flat.limited)
            for (const OrderItem& item : flat.order_by)
                values_.push_back(above_.bind(item.expression));
    }

    std::vector<Column> run(const RowFeed& feed) {
        if (!flat_.aggregates) {
            RowCollector result(values_, flat_.distinct);
            read(feed, values_, [&](const Block& block) { result.add(block); });
            return limited(std::move(result));
        }
        const Block groups = aggregate(feed);
        std::vector<ExprPtr> inputs = keys_;
        for (const Aggregation& aggregation : above_.aggregations())
            inputs.push_back(aggregation.result);
        for (auto* list : {&values_, &having_})
            for (ExprPtr& value : *list)
                if (value = over_inputs(value, inputs); !value)
                    throw Error::usage("a subquery reads a column that is neither aggregated nor in its GROUP BY");
        RowCollector result(values_, flat_.distinct);
        result.add(passing_rows(groups, having_));
        return limited(std::move(result));
    }

private:
    void read(const RowFeed& feed, std::vector<ExprPtr> needed, const RowSink& sink) const {
        needed.insert(needed.end(), conditions_.begin(), conditions_.end());
        for (const ExprPtr& expression : needed)
            type_of(*expression);
        feed(names_of(required_columns(needed)), [&](const Block& block) { sink(passing_rows(block, conditions_)); });
    }

    /// The keys and the aggregates' results, under their names.
    Block aggregate(const RowFeed& feed) const {
        const std::vector<Aggregation>& aggregations = above_.aggregations();
        std::vector<ExprPtr> needed = keys_;
        std::vector<std::unique_ptr<AggregateStates>> states;
        for (const Aggregation& aggregation : aggregations) {
            type_of(*aggregation.result);
            needed.insert(needed.end(), aggregation.arguments.begin(), aggregation.arguments.end());
            states.emplace_back(aggregation.function->create_states())->resize(keys_.empty() ? 1 : 0);
        }
        RowCollector keys(keys_, true);
        read(feed, needed, [&](const Block& block) {
            const Buffer<uint32_t> groups = keys.add(block);
            for (size_t i = 0; block.rows != 0 && i < states.size(); ++i) {
                const std::vector<ColumnPtr> values = evaluate_all(aggregations[i].arguments, block);
                std::vector<const Column*> arguments;
                std::ranges::transform(values, std::back_inserter(arguments), &ColumnPtr::get);
                states[i]->resize(keys.rows);
                states[i]->add(arguments, groups);
            }
        });
        Block groups = block_of_inputs(keys_, std::move(keys.columns));
        for (size_t i = 0; i < states.size(); ++i) {
            Column results(aggregations[i].result->type);
            states[i]->finalize(results);
            groups.add(aggregations[i].result->name, std::move(results));
        }
        return groups;
    }

    [[nodiscard]] size_t row_count(const AstPtr& clause, size_t absent, size_t rows) const {
        const std::optional<double> count =
            clause ? constant_number(binder_.bind(clause)) : static_cast<double>(absent);
        if (!(count >= 0.0) || *count != std::floor(*count))
            throw Error::refused("a subquery whose LIMIT is no whole number is not computed");
        return static_cast<size_t>(std::min(*count, static_cast<double>(rows)));
    }

    [[nodiscard]] std::vector<Column> limited(RowCollector result) const {
        const size_t begin = row_count(flat_.offset, 0, result.rows);
        const size_t end = std::min(result.rows, begin + row_count(flat_.limit, result.rows, result.rows));
        const size_t outputs = flat_.outputs.size();
        if (end - begin != result.rows) {
            Key key;
            Key output;
            for (size_t i = 0; i < values_.size(); ++i)
                (i < outputs ? output : key)
                    .push_back({&result.columns[i], i >= outputs && flat_.order_by[i - outputs].descending});
            const Buffer<uint32_t> order = order_by_key(key, result.rows, false).rows;
            require_clear_cut(key, output, order, begin);
            require_clear_cut(key, output, order, end);
            for (Column& column : result.columns)
                column = take(column, std::span(order).subspan(begin, end - begin));
        }
        result.columns.resize(outputs);
        return std::move(result.columns);
    }

    /// Rows that tie across the cut may fall on either side of it, which matters unless they give the same output.
    static void require_clear_cut(const Key& key, const Key& output, std::span<const uint32_t> order, size_t cut) {
        if (cut == 0 || cut == order.size() || compare_keys(key, order[cut - 1], key, order[cut]) != 0)
            return;
        for (const uint32_t row : order)
            if (compare_keys(key, row, key, order[cut]) == 0 && compare_keys(output, row, output, order[cut]) != 0)
                throw Error::refused("which rows the LIMIT of a subquery keeps depends on the order of reading");
    }

    const FlatQuery& flat_;
    TreeBinder& binder_;
    ResultBinder above_;
    std::vector<ExprPtr> conditions_, keys_, having_;
    std::vector<ExprPtr> values_; ///< The outputs, then the terms of a sort that a LIMIT cuts.
};

} // namespace

std::vector<TypePtr> result_types(const FlatQuery& flat, TreeBinder& binder) {
    ResultBinder above(binder);
    std::vector<TypePtr> types;
    for (const NamedOutput& output : flat.result)
        types.push_back(above.bind(output.expression)->type);
    return types;
}

std::vector<Column> select_rows(const FlatQuery& flat, TreeBinder& binder, const RowFeed& feed) {
    const AstPtr& first = flat.outputs.front();
    if (flat.outputs.size() != 1 || !first->is_call("arrayJoin") || first->arguments.size() != 1 || flat.limited)
        return SelectRunner(flat, binder).run(feed);
    FlatQuery arrays = flat;
    arrays.outputs = first->arguments;
    return std::move(SelectRunner(arrays, binder).run(feed).front().children);
}

} // namespace parts
