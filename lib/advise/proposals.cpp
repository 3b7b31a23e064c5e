#include "lib/advise/proposals.h"

#include "formats/base/quoting.h"
#include "lib/expr/value_text.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/key_condition.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace parts {
namespace {

using SqlTexts = std::vector<std::string>;

struct Proposal {
    bool is_aggregate = false;
    SqlTexts key;
    SqlTexts payload; ///< The columns, or the aggregates.
};

void add_once(SqlTexts& texts, const std::string& text) {
    if (std::ranges::find(texts, text) == texts.end())
        texts.push_back(text);
}

std::string call_sql(const std::string& function, const std::vector<ExprPtr>& arguments);

std::string expression_sql(const Expr& expr) {
    if (expr.kind == ExprKind::constant)
        return format_value(*expr.value, 0, TextStyle::quoted);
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

Proposal aggregate_proposal(const Query& query) {
    Proposal proposal{true, filter_keys(query)};
    for (const ExprPtr& key : query.keys)
        if (!is_constant(key))
            add_once(proposal.key, expression_sql(*key));
    for (const ExprPtr& conjunct : query.conjuncts)
        if (!over_inputs(conjunct, query.keys))
            for (const NameAndType& column : required_columns(*conjunct))
                add_once(proposal.key, quote_name_if_needed(column.name));
    for (const AggregateUse& use : query.aggregates) {
        const std::string parameters = use.parameters.empty() ? "" : '(' + join(use.parameters) + ')';
        add_once(proposal.payload, call_sql(use.function + parameters, use.arguments));
    }
    if (proposal.payload.empty())
        proposal.payload = {"count()"};
    return proposal;
}

std::vector<Proposal> proposals_for(const Query& query) {
    constexpr size_t longest_key = 3;
    std::vector<Proposal> proposals;
    if (query.groups)
        proposals.push_back(aggregate_proposal(query));
    SqlTexts keys = filter_keys(query);
    keys.resize(std::min(keys.size(), longest_key));
    SqlTexts columns;
    for (const std::string& column : query.columns)
        columns.push_back(quote_name_if_needed(column));
    for (const std::string& key : keys)
        proposals.push_back({false, {key}, columns});
    if (keys.size() > 1)
        proposals.push_back({false, keys, columns});
    return proposals;
}

std::string unused_name(const Proposal& proposal, std::set<std::string>& taken) {
    constexpr size_t longest_name = 48;
    std::string name = !proposal.is_aggregate ? "by_" : proposal.key.empty() ? "totals" : "per_";
    for (const char c : join(proposal.key).substr(0, longest_name))
        if (const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0; plain || !name.ends_with('_'))
            name += plain ? c : '_';
    if (name.ends_with('_'))
        name.pop_back();
    std::string numbered = name;
    for (size_t number = 2; !taken.insert(numbered).second; ++number)
        numbered = name + '_' + std::to_string(number);
    return numbered;
}

std::string proposal_select(const Proposal& proposal) {
    if (!proposal.is_aggregate)
        return "SELECT " + join(proposal.payload) + " ORDER BY " + join(proposal.key);
    if (proposal.key.empty())
        return "SELECT " + join(proposal.payload);
    return "SELECT " + join(proposal.key) + ", " + join(proposal.payload) + " GROUP BY " + join(proposal.key);
}

} // namespace

std::vector<std::string> propose_projections(const TableDefinition& table, const std::vector<Query>& queries) {
    std::vector<Proposal> merged;
    for (const Query& query : queries) {
        for (const Proposal& proposal : query.final || query.sample ? std::vector<Proposal>{} : proposals_for(query)) {
            auto same = std::ranges::find_if(merged, [&](const Proposal& other) {
                return other.is_aggregate == proposal.is_aggregate && other.key == proposal.key;
            });
            if (same == merged.end())
                same = merged.insert(same, proposal);
            for (const std::string& item : proposal.payload)
                add_once(same->payload, item);
        }
    }
    std::set<std::string> taken;
    for (const ProjectionDefinition& projection : table.projections)
        taken.insert(projection.name);
    std::vector<std::string> definitions;
    for (const Proposal& proposal : merged)
        definitions.push_back(quote_name_if_needed(unused_name(proposal, taken)) + " (" + proposal_select(proposal) +
                              ')');
    return definitions;
}

} // namespace parts
