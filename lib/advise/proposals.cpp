#include "lib/advise/proposals.h"

#include "formats/base/quoting.h"
#include "lib/expr/value_text.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/key_condition.h"
#include "lib/index/skip_condition.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cctype>
#include <fmt/core.h>
#include <map>
#include <set>

namespace parts {
namespace {

using SqlTexts = std::vector<std::string>;

struct Sketch {
    bool is_aggregate = false;
    SqlTexts key;
    SqlTexts payload;       ///< The columns, or the aggregates.
    std::string index_type; ///< Empty for a projection.
    double bytes = 0;       ///< What the queries that call for it read.
};

void add_once(SqlTexts& texts, const std::string& text) {
    if (std::ranges::find(texts, text) == texts.end())
        texts.push_back(text);
}

std::string call_sql(const std::string& function, const std::vector<ExprPtr>& arguments);

/// With its type, unless the literal alone has that.
std::string constant_sql(const Expr& constant) {
    const std::string literal = format_value(*constant.value, 0, TextStyle::quoted);
    const Type& type = *constant.type;
    if (type.id == TypeId::Interval)
        return "to" + type.name + '(' + literal + ')';
    if (type.is_float() && literal.find_first_not_of("-0123456789") == std::string::npos)
        return literal + '.';
    const bool is_plain =
        type.is_number() || type.id == TypeId::String || type.id == TypeId::Tuple || type.id == TypeId::Array;
    return is_plain || is_nullable(type) ? literal : "CAST(" + literal + ", " + quote(type.name) + ')';
}

std::string expression_sql(const Expr& expr) {
    if (expr.kind == ExprKind::constant)
        return constant_sql(expr);
    if (expr.kind == ExprKind::lambda) {
        SqlTexts parameters;
        std::ranges::transform(expr.parameters, std::back_inserter(parameters), quote_name_if_needed);
        return '(' + join(parameters) + ") -> " + expression_sql(*expr.arguments.front());
    }
    if (expr.is_call("getSubcolumn") && expr.arguments[0]->kind == ExprKind::column)
        return quote_name_if_needed(expr.arguments[0]->name + '.' + constant_text(expr.arguments[1]).value_or(""));
    return expr.kind == ExprKind::column ? quote_name_if_needed(expr.name) : call_sql(expr.function, expr.arguments);
}

std::string call_sql(const std::string& function, const std::vector<ExprPtr>& arguments) {
    SqlTexts texts;
    for (const ExprPtr& argument : arguments)
        texts.push_back(expression_sql(*argument));
    return function + '(' + join(texts) + ')';
}

/// What a key could be made of to serve one conjunct: its column where an index on that would do, else the
/// expression that it compares.
std::optional<std::string> key_for(const ExprPtr& conjunct, const Scope& scope) {
    const Filter filter({conjunct}, scope);
    std::vector<ExprPtr> options;
    for (const NameAndType& column : required_columns(*conjunct))
        options.push_back(column_expr(column.name, column.type));
    if (const ExprPtr subject = variable_argument(*conjunct))
        options.push_back(subject);
    for (const ExprPtr& option : options)
        if (option->deterministic && !KeyCondition(filter, {option}).is_useless())
            return expression_sql(*option);
    return std::nullopt;
}

/// The filter's keys, with those that it holds to single values first.
SqlTexts filter_keys(const Query& query) {
    std::vector<ExprPtr> conjuncts = query.conjuncts;
    std::ranges::stable_partition(conjuncts,
                                  [](const ExprPtr& c) { return c->function == "equals" || c->function == "in"; });
    SqlTexts keys;
    for (const ExprPtr& conjunct : conjuncts)
        if (const auto key = key_for(conjunct, query.scope))
            add_once(keys, *key);
    return keys;
}

Sketch aggregate_sketch(const Query& query) {
    Sketch sketch{true, filter_keys(query)};
    for (const ExprPtr& key : query.keys)
        if (!is_constant(key))
            add_once(sketch.key, expression_sql(*key));
    for (const ExprPtr& conjunct : query.conjuncts)
        if (!over_inputs(conjunct, query.keys) && !key_for(conjunct, query.scope))
            for (const NameAndType& column : required_columns(*conjunct))
                add_once(sketch.key, quote_name_if_needed(column.name));
    for (const AggregateUse& use : query.aggregates) {
        const std::string parameters = use.parameters.empty() ? "" : '(' + join(use.parameters) + ')';
        add_once(sketch.payload, call_sql(use.function + parameters, use.arguments));
    }
    if (sketch.payload.empty())
        sketch.payload = {"count()"};
    return sketch;
}

std::vector<Sketch> projection_sketches(const Query& query) {
    constexpr size_t longest_key = 3;
    std::vector<Sketch> sketches;
    if (query.groups)
        sketches.push_back(aggregate_sketch(query));
    SqlTexts keys = filter_keys(query);
    if (query.limit && !query.sort.empty() && query.sort.front()->type)
        add_once(keys, expression_sql(*query.sort.front()));
    keys.resize(std::min(keys.size(), longest_key));
    SqlTexts columns = query.columns.empty() ? keys : SqlTexts{};
    for (const std::string& column : query.columns)
        columns.push_back(quote_name_if_needed(column));
    for (const std::string& key : keys)
        sketches.push_back({false, {key}, columns});
    if (keys.size() > 1)
        sketches.push_back({false, keys, columns});
    return sketches;
}

/// The kinds of index that understand a test of this expression. Which of them pays is for the data to show.
void add_index_sketches(const TableDefinition& table, const ExprPtr& subject, const Filter& filter,
                        std::vector<Sketch>& sketches) {
    constexpr uint64_t filter_bytes_for_a_row = 4;
    const uint64_t filter_bytes =
        std::clamp<uint64_t>(table.settings.index_granularity * filter_bytes_for_a_row, 256, 65536);
    const Type& type = *bare_type(subject->type);
    SqlTexts kinds{"bloom_filter(0.01)"};
    if (type.children.empty())
        kinds.insert(kinds.end(), {"minmax", "set(100)"});
    if (type.id == TypeId::String && std::ranges::any_of(filter.leaves(), [](const Filter::Leaf& leaf) {
            return !as_comparison(*leaf.expression) && leaf.expression->function != "in";
        }))
        kinds.insert(kinds.end(), {fmt::format("tokenbf_v1({}, 2, 0)", filter_bytes),
                                   fmt::format("ngrambf_v1(4, {}, 2, 0)", filter_bytes)});
    const std::string key = expression_sql(*subject);
    for (const std::string& kind : kinds) {
        try {
            const SkipIndexDefinition index =
                bind_skip_index(table, parse_index(fmt::format("INDEX i {} TYPE {}", key, kind)));
            if (skip_index_obstacle(index).empty() && SkipCondition::create(filter, index))
                sketches.push_back({.key = {key}, .index_type = kind});
        } catch (const Error& error) {
            // This kind of index does not take the expression's type.
            if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                throw;
        }
    }
}

std::vector<Sketch> index_sketches(const TableDefinition& table, const Query& query,
                                   const std::vector<ExprPtr>& conjuncts) {
    std::vector<Sketch> sketches;
    for (const ExprPtr& conjunct : conjuncts) {
        std::vector<ExprPtr> subjects;
        for (const auto& [name, type] : conjunct->type ? required_columns(*conjunct) : std::vector<NameAndType>{}) {
            if (table.find_column(name) == nullptr)
                continue;
            subjects.push_back(column_expr(name, type));
            if (type->id == TypeId::Map) {
                subjects.back() = call_expr("mapKeys", {subjects.back()}, query.scope);
                subjects.push_back(call_expr("mapValues", {column_expr(name, type)}, query.scope));
            }
        }
        const ExprPtr tested = variable_argument(*conjunct);
        if (!subjects.empty() && tested && tested->kind == ExprKind::call && tested->deterministic)
            subjects.push_back(tested);
        for (const ExprPtr& subject : subjects)
            add_index_sketches(table, subject, Filter({conjunct}, query.scope), sketches);
    }
    return sketches;
}

/// An OR rules a granule out only if each of its sides does, so it needs an index for every side that has none. There
/// is a group for each kind of index, in which a side that this kind does not serve gets its own first choice.
std::vector<std::vector<Sketch>> index_groups(const TableDefinition& table, const Query& query,
                                              const ExprPtr& disjunction) {
    std::vector<std::vector<Sketch>> sides;
    SqlTexts kinds;
    for (const ExprPtr& side : operands_of("or", disjunction)) {
        const Filter filter({side}, query.scope);
        if (std::ranges::any_of(table.indexes,
                                [&](const auto& index) { return SkipCondition::create(filter, index) != nullptr; }))
            continue;
        if (sides.emplace_back(index_sketches(table, query, operands_of("and", side))).empty())
            return {};
        for (const Sketch& sketch : sides.back())
            add_once(kinds, sketch.index_type);
    }
    std::vector<std::vector<Sketch>> groups;
    for (const std::string& kind : kinds) {
        std::map<std::pair<std::string, std::string>, Sketch> members;
        for (const std::vector<Sketch>& side : sides) {
            const auto of_kind = std::ranges::find(side, kind, &Sketch::index_type);
            const Sketch& chosen = of_kind != side.end() ? *of_kind : side.front();
            members.try_emplace({chosen.key.front(), chosen.index_type}, chosen);
        }
        if (members.size() < 2)
            continue;
        groups.emplace_back();
        for (const auto& member : members)
            groups.back().push_back(member.second);
    }
    return groups;
}

std::string unused_name(const Sketch& sketch, std::set<std::string>& taken) {
    constexpr size_t longest_name = 48;
    std::string name = !sketch.index_type.empty()
                           ? sketch.index_type.substr(0, sketch.index_type.find_first_of("_(")) + '_'
                       : !sketch.is_aggregate ? "by_"
                       : sketch.key.empty()   ? "totals"
                                              : "per_";
    for (const char c : join(sketch.key).substr(0, longest_name))
        if (const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0; plain || !name.ends_with('_'))
            name += plain ? c : '_';
    if (name.ends_with('_'))
        name.pop_back();
    std::string numbered = name;
    for (size_t number = 2; !taken.insert(numbered).second; ++number)
        numbered = name + '_' + std::to_string(number);
    return numbered;
}

std::string sketch_select(const Sketch& sketch) {
    if (!sketch.is_aggregate)
        return "SELECT " + join(sketch.payload) + " ORDER BY " + join(sketch.key);
    if (sketch.key.empty())
        return "SELECT " + join(sketch.payload);
    return "SELECT " + join(sketch.key) + ", " + join(sketch.payload) + " GROUP BY " + join(sketch.key);
}

std::string definition_of(const Sketch& sketch) {
    return sketch.index_type.empty() ? '(' + sketch_select(sketch) + ')'
                                     : fmt::format("{} TYPE {} GRANULARITY 1", sketch.key.front(), sketch.index_type);
}

/// The groups of all queries, with those that read the most first. Groups with the same keys become one.
std::vector<std::vector<Sketch>> ranked_groups(const TableDefinition& table,
                                               const std::vector<WeightedQuery>& queries) {
    std::map<std::vector<std::tuple<bool, std::string, SqlTexts>>, std::vector<Sketch>> merged;
    const auto merge = [&](const std::vector<Sketch>& group, double bytes) {
        decltype(merged)::key_type identity;
        for (const Sketch& sketch : group)
            identity.emplace_back(sketch.is_aggregate, sketch.index_type, sketch.key);
        Sketch& same = merged.try_emplace(std::move(identity), group).first->second.front();
        same.bytes += bytes;
        for (const std::string& item : group.front().payload)
            add_once(same.payload, item);
    };
    for (const auto& [query, bytes] : queries) {
        for (const Sketch& sketch : index_sketches(table, query, query.conjuncts))
            merge({sketch}, bytes);
        for (const Sketch& sketch : query.final || query.sample ? std::vector<Sketch>{} : projection_sketches(query))
            merge({sketch}, bytes);
        for (const ExprPtr& conjunct : query.conjuncts)
            if (conjunct->is_call("or"))
                for (const std::vector<Sketch>& group : index_groups(table, query, conjunct))
                    merge(group, bytes);
    }
    std::vector<std::vector<Sketch>> ranked;
    for (auto& entry : merged)
        ranked.push_back(std::move(entry.second));
    std::ranges::stable_sort(ranked, std::greater(),
                             [](const std::vector<Sketch>& group) { return group.front().bytes; });
    return ranked;
}

} // namespace

std::vector<std::vector<Proposal>> propose_changes(const TableDefinition& table,
                                                   const std::vector<WeightedQuery>& queries) {
    constexpr size_t most_of_a_kind = 40;
    std::set<std::string> taken;
    for (const ProjectionDefinition& projection : table.projections)
        taken.insert(projection.name);
    for (const SkipIndexDefinition& index : table.indexes)
        taken.insert(index.name);
    std::vector<std::vector<Proposal>> proposals;
    std::map<ChangeKind, size_t> counts;
    std::map<std::string, std::string> names; // By definition, since an index may be in several groups.
    for (const std::vector<Sketch>& group : ranked_groups(table, queries)) {
        const ChangeKind kind = group.front().index_type.empty() ? ChangeKind::projection : ChangeKind::index;
        if (++counts[kind] > most_of_a_kind)
            continue;
        proposals.emplace_back();
        for (const Sketch& sketch : group) {
            std::string& name = names[definition_of(sketch)];
            name = name.empty() ? unused_name(sketch, taken) : name;
            proposals.back().push_back({kind, name, definition_of(sketch)});
        }
    }
    return proposals;
}

} // namespace parts
