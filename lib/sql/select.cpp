#include "lib/sql/grammar.h"

#include <algorithm>
#include <utility>

namespace parts::grammar {
namespace {

constexpr std::string_view join_words[] = {"JOIN", "INNER", "LEFT", "RIGHT", "FULL",  "CROSS", "GLOBAL", "ANY",
                                           "ALL",  "ASOF",  "SEMI", "ANTI",  "PASTE", "OUTER", "LOCAL"};
constexpr std::string_view clause_words[] = {"FROM",    "FINAL",  "SAMPLE",    "ARRAY",  "PREWHERE", "WHERE",
                                             "GROUP",   "HAVING", "ORDER",     "LIMIT",  "OFFSET",   "SETTINGS",
                                             "FORMAT",  "UNION",  "INTERSECT", "EXCEPT", "WITH",     "WINDOW",
                                             "QUALIFY", "INTO",   "SELECT",    "ON",     "USING",    "FETCH"};

template <size_t Count>
bool at_any_of(const TokenCursor& in, const std::string_view (&phrases)[Count]) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return in.at(phrase); });
}

/// A name after AS, or a bare one that starts no clause.
std::string optional_alias(TokenCursor& in) {
    const bool named = in.accept("AS") || (in.at_name() && !at_any_of(in, clause_words) && !at_any_of(in, join_words));
    return named ? in.take_name() : std::string();
}

AstList expression_list(TokenCursor& in) {
    AstList items{aliased_expression(in)};
    while (in.accept(","))
        items.push_back(aliased_expression(in));
    return items;
}

bool contains_window(const AstPtr& node) {
    return node->is_call("over") || std::ranges::any_of(node->arguments, contains_window);
}

/// Reads `(a, b)` if it is next.
std::vector<std::string> column_name_list(TokenCursor& in) {
    std::vector<std::string> names;
    for (const AstPtr& name : in.accept("(") ? expressions_until(in, ")") : AstList{})
        names.push_back(name->text);
    return names;
}

/// `name AS (` or `name (a, b) AS (`.
bool at_named_query(const TokenCursor& in) {
    size_t ahead = 1;
    while (in.at(ahead == 1 ? "(" : ",", ahead) && in.at_name(ahead + 1))
        ahead += 2;
    ahead += ahead > 1 && in.at(")", ahead) ? 1 : 0;
    return in.at_name() && (in.at("AS (", ahead) || in.at("AS MATERIALIZED (", ahead));
}

SelectPtr nested_select(TokenCursor& in) {
    in.expect("(");
    auto query = std::make_shared<const Select>(select(in));
    in.expect(")");
    return query;
}

void with_clause(TokenCursor& in, Select& query) {
    const bool present = in.accept("WITH RECURSIVE") || in.accept("WITH");
    for (bool more = present; more; more = in.accept(",") && !in.at("SELECT")) {
        if (!at_named_query(in)) {
            query.with.push_back(aliased_expression(in));
            continue;
        }
        TableSource named{.name = in.take_name(), .column_names = column_name_list(in)};
        in.expect("AS");
        in.accept("MATERIALIZED");
        named.query = nested_select(in);
        query.with_queries.push_back(std::move(named));
    }
}

/// A comma may follow the last column. After it, `from` is a column only if no table's name comes next.
bool ends_select_list(const TokenCursor& in) {
    return in.at("FROM") && (!is_used_as_name(in) || (in.at_name(1) && !in.at("FROM", 1) && !in.at("AS", 1)));
}

void select_list(TokenCursor& in, Select& query) {
    in.expect("SELECT");
    if (in.accept("DISTINCT ON ("))
        query.limit_by = expressions_until(in, ")");
    query.distinct = !in.at(",", 1) && !in.at("DISTINCT FROM") && in.accept("DISTINCT");
    if (in.at("ALL") && !in.at(",", 1) && !in.at("FROM", 1))
        in.take();
    if (in.at("TOP") && in.peek(1).kind == TokenKind::number) {
        in.take();
        query.limit = number(in, false);
        query.with_ties = in.accept("WITH TIES");
    }
    for (bool more = true; more; more = in.accept(",") && !ends_select_list(in)) {
        const AstPtr column = expression(in);
        std::string alias = optional_alias(in);
        query.columns.push_back(alias.empty() ? column : with_alias(column, std::move(alias)));
    }
}

TableSource table_source(TokenCursor& in) {
    TableSource source;
    if (in.at("(")) {
        source.query = nested_select(in);
    } else {
        std::tie(source.database, source.name) = qualified_name(in);
        if (in.at("( SELECT") || in.at("( WITH"))
            source.function = make_function(source.name, {operand(in)});
        else if (in.accept("("))
            source.function = make_function(source.name, expressions_until(in, ")"));
    }
    source.final = in.accept("FINAL");
    source.alias = optional_alias(in);
    if (source.query)
        source.column_names = column_name_list(in);
    source.final |= in.accept("FINAL");
    if (in.accept("SAMPLE")) {
        source.sample = expression(in);
        if (in.accept("OFFSET"))
            source.sample_offset = expression(in);
    }
    return source;
}

/// The words before JOIN come in any order.
Join join_clause(TokenCursor& in) {
    constexpr std::pair<std::string_view, JoinKind> kinds[] = {
        {"LEFT", JoinKind::left},   {"RIGHT", JoinKind::right}, {"FULL", JoinKind::full},
        {"CROSS", JoinKind::cross}, {"PASTE", JoinKind::paste},
    };
    constexpr std::pair<std::string_view, JoinStrictness> strictnesses[] = {
        {"ANY", JoinStrictness::any},
        {"SEMI", JoinStrictness::semi},
        {"ANTI", JoinStrictness::anti},
        {"ASOF", JoinStrictness::asof},
    };
    if (in.accept(","))
        return {.kind = JoinKind::cross, .source = table_source(in)};
    Join join;
    for (; !in.accept("JOIN"); in.take()) {
        if (!at_any_of(in, join_words))
            in.fail_expecting("JOIN");
        for (const auto& [word, kind] : kinds)
            join.kind = in.at(word) ? kind : join.kind;
        for (const auto& [word, strictness] : strictnesses)
            join.strictness = in.at(word) ? strictness : join.strictness;
    }
    if (join.kind == JoinKind::inner &&
        (join.strictness == JoinStrictness::semi || join.strictness == JoinStrictness::anti))
        join.kind = JoinKind::left;
    join.source = table_source(in);
    if (in.accept("ON"))
        join.on = aliased_expression(in);
    else if (in.accept("USING"))
        join.using_columns = in.accept("(") ? expressions_until(in, ")") : expression_list(in);
    return join;
}

void from_clause(TokenCursor& in, Select& query) {
    query.from = table_source(in);
    for (;;) {
        if (in.accept("ARRAY JOIN") || in.accept("LEFT ARRAY JOIN") || in.accept("INNER ARRAY JOIN"))
            std::ranges::copy(expression_list(in), std::back_inserter(query.array_join));
        else if (in.at(",") || at_any_of(in, join_words))
            query.joins.push_back(join_clause(in));
        else
            return;
    }
}

void group_by_clause(TokenCursor& in, Select& query) {
    if (in.accept("ALL")) {
        query.group_by_all = true;
        return;
    }
    for (const std::string modifier : {"ROLLUP", "CUBE", "GROUPING SETS"}) {
        if (in.accept(modifier + " (")) {
            query.group_modifier = modifier;
            query.group_by = expressions_until(in, ")");
            return;
        }
    }
    query.group_by = expression_list(in);
    for (const std::string modifier : {"ROLLUP", "CUBE"})
        if (in.accept("WITH " + modifier))
            query.group_modifier = modifier;
}

void limit_clauses(TokenCursor& in, Select& query) {
    while (in.accept("LIMIT")) {
        query.limit = expression(in);
        if (in.accept(","))
            query.offset = std::exchange(query.limit, expression(in));
        else if (in.accept("OFFSET"))
            query.offset = expression(in);
        query.with_ties = in.accept("WITH TIES");
        if (in.accept("BY")) {
            query.limit_by = expression_list(in);
            query.limit = nullptr;
        }
    }
    if (in.accept("OFFSET")) {
        query.offset = expression(in);
        if (!in.accept("ROWS"))
            in.accept("ROW");
    }
    if (in.accept("FETCH FIRST") || in.accept("FETCH NEXT")) {
        query.limit = expression(in);
        if (!in.accept("ROWS"))
            in.expect("ROW");
        query.with_ties = in.accept("WITH TIES");
        if (!query.with_ties)
            in.expect("ONLY");
    }
}

/// WINDOW, QUALIFY and ORDER BY.
void clauses_with_windows(TokenCursor& in, Select& query) {
    const auto resolve = window_clause(in);
    if (in.accept("QUALIFY"))
        query.qualify = aliased_expression(in);
    for (bool more = in.accept("ORDER BY"); more; more = in.accept(","))
        query.order_by.push_back(order_item(in, true));
    if (in.accept("INTERPOLATE") && in.at("("))
        in.take_parenthesized();
    const auto write_out_windows = [&](AstPtr& node) {
        if (node && contains_window(node)) {
            node = resolve(node);
            query.has_window = true;
        }
    };
    std::ranges::for_each(query.with, write_out_windows);
    std::ranges::for_each(query.columns, write_out_windows);
    write_out_windows(query.qualify);
    std::ranges::for_each(query.order_by, write_out_windows, &OrderItem::expression);
}

Select single_select(TokenCursor& in) {
    const TokenCursor::Level level(in);
    if (in.at("("))
        return *nested_select(in);
    Select query;
    with_clause(in, query);
    const bool starts_with_from = in.accept("FROM");
    if (starts_with_from)
        from_clause(in, query);
    select_list(in, query);
    if (!starts_with_from && in.accept("FROM"))
        from_clause(in, query);
    if (in.accept("PREWHERE"))
        query.prewhere = aliased_expression(in);
    if (in.accept("WHERE"))
        query.where = aliased_expression(in);
    if (in.accept("GROUP BY"))
        group_by_clause(in, query);
    query.with_totals = in.accept("WITH TOTALS");
    if (in.accept("HAVING"))
        query.having = aliased_expression(in);
    clauses_with_windows(in, query);
    limit_clauses(in, query);
    if (in.accept("SETTINGS"))
        query.settings = settings(in);
    return query;
}

/// The operation that is next, if it binds as tightly as asked: INTERSECT binds tighter than the others.
std::optional<SetOperation> set_operator(TokenCursor& in, bool tight) {
    if (tight ? !in.at("INTERSECT") : !in.at("UNION") && !in.at("EXCEPT"))
        return std::nullopt;
    const bool unites = in.at("UNION");
    in.take();
    const bool keeps_all = in.accept("ALL");
    in.accept("DISTINCT");
    if (!unites)
        return tight ? SetOperation::intersect : SetOperation::except;
    return keeps_all ? SetOperation::union_all : SetOperation::union_distinct;
}

Select combined(TokenCursor& in, Select left, bool tight) {
    const TokenCursor::Level level(in);
    std::optional<SetOperation> operation = set_operator(in, tight);
    if (!operation)
        return left;
    Select whole{.operation = *operation, .branches = {std::make_shared<const Select>(std::move(left))}};
    for (;;) {
        Select right = tight ? single_select(in) : combined(in, single_select(in), true);
        whole.branches.push_back(std::make_shared<const Select>(std::move(right)));
        if (whole.operation != SetOperation::union_all || !in.accept("UNION ALL"))
            return combined(in, std::move(whole), tight);
    }
}

std::string setting_value(TokenCursor& in) {
    if (in.peek().kind == TokenKind::string)
        return in.take_string();
    if (in.at("TRUE") || in.at("FALSE"))
        return to_lower_ascii(in.take().text) == "true" ? "1" : "0";
    if (!in.accept("{"))
        return formatted_text(*expression(in, Binding::sign));
    std::string map = "{";
    while (!in.at("}") && !in.at_end())
        map += in.take().text;
    in.expect("}");
    return map + '}';
}

/// Whether the parenthesis at the cursor closes the key, unlike the one in `(a + b) * 2`.
bool parenthesis_holds_key(const TokenCursor& in) {
    size_t ahead = 0;
    for (size_t open = 0; in.peek(ahead).kind != TokenKind::end; ++ahead) {
        open += in.at("(", ahead) ? 1 : 0;
        if (in.at(")", ahead) && --open == 0)
            break;
    }
    const Token& after = in.peek(ahead + 1);
    if (after.kind == TokenKind::symbol)
        return after.text == ")" || after.text == "," || after.text == ";";
    return !in.at("ASC", ahead + 1) && !in.at("DESC", ahead + 1);
}

} // namespace

Setting setting(TokenCursor& in) {
    std::string name = to_lower_ascii(in.take_name());
    return {std::move(name), in.accept("=") ? setting_value(in) : "1"};
}

std::vector<Setting> settings(TokenCursor& in) {
    std::vector<Setting> result;
    for (bool more = true; more; more = in.accept(","))
        result.push_back(setting(in));
    return result;
}

OrderItem order_item(TokenCursor& in, bool may_have_alias) {
    OrderItem item{expression(in)};
    if (in.at("AS") && may_have_alias && in.accept("AS"))
        item.expression = with_alias(item.expression, in.take_name());
    item.descending = in.accept("DESC") || in.accept("DESCENDING");
    if (!item.descending && !in.accept("ASC"))
        in.accept("ASCENDING");
    item.has_modifier = item.nulls_first = in.accept("NULLS FIRST");
    in.accept("NULLS LAST");
    if (in.accept("COLLATE")) {
        in.take_string();
        item.has_modifier = item.collated = true;
    }
    if (in.accept("WITH FILL")) {
        while (in.accept("FROM") || in.accept("TO") || in.accept("STEP") || in.accept("STALENESS"))
            expression(in);
        item.has_modifier = true;
    }
    return item;
}

std::vector<OrderItem> sorting_key(TokenCursor& in) {
    if (in.accept("( tuple ( ) )") || in.accept("( ( ) )"))
        return {};
    const bool listed = in.accept("tuple (") || (in.at("(") && parenthesis_holds_key(in) && in.accept("("));
    std::vector<OrderItem> items;
    if (!listed) {
        const OrderItem whole = order_item(in);
        for (const AstPtr& element : tuple_elements(whole.expression))
            items.push_back({element, whole.descending});
        return items;
    }
    while (!in.accept(")")) {
        items.push_back(order_item(in));
        if (!in.accept(",") && !in.at(")"))
            in.fail_expecting("',' or ')'");
    }
    return items;
}

Select set_operations(TokenCursor& in, Select first) {
    return combined(in, combined(in, std::move(first), true), false);
}

Select select(TokenCursor& in) {
    return set_operations(in, single_select(in));
}

} // namespace parts::grammar
