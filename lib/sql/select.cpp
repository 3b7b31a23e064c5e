#include "formats/base/error.h"
#include "lib/sql/grammar.h"

#include <algorithm>
#include <map>
#include <utility>

namespace parts::grammar {
namespace {

using NamedQueries = std::map<std::string, std::shared_ptr<const Select>>;

constexpr std::string_view join_words[] = {"JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "GLOBAL",
                                           "ANY",  "ALL",   "ASOF", "SEMI",  "ANTI", "PASTE"};
constexpr std::string_view clause_words[] = {"FROM",      "FINAL",  "SAMPLE", "ARRAY",  "PREWHERE", "WHERE",  "GROUP",
                                             "HAVING",    "ORDER",  "LIMIT",  "OFFSET", "SETTINGS", "FORMAT", "UNION",
                                             "INTERSECT", "EXCEPT", "WITH",   "WINDOW", "QUALIFY",  "INTO",   "SELECT"};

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

Select select_seeing(TokenCursor& in, NamedQueries named);

/// `query` with its columns under the names of a list such as `(a, b)`.
std::shared_ptr<const Select> with_column_names(const Select& query, const AstList& names) {
    Select renamed = query;
    for (size_t i = 0; i < std::min(names.size(), renamed.columns.size()); ++i) {
        if (!renamed.columns[i]->alias.empty())
            renamed.with.push_back(renamed.columns[i]);
        renamed.columns[i] = with_alias(renamed.columns[i], names[i]->text);
    }
    return std::make_shared<const Select>(std::move(renamed));
}

/// `name AS (` or `name (a, b) AS (`.
bool at_named_query(const TokenCursor& in) {
    size_t ahead = 1;
    while (in.at(ahead == 1 ? "(" : ",", ahead) && in.at_name(ahead + 1))
        ahead += 2;
    return in.at_name() && in.at(ahead == 1 ? "AS (" : ") AS (", ahead);
}

std::shared_ptr<const Select> nested_select(TokenCursor& in, const NamedQueries& named) {
    in.expect("(");
    auto query = std::make_shared<const Select>(select_seeing(in, named));
    in.expect(")");
    return query;
}

void with_clause(TokenCursor& in, Select& query, NamedQueries& named) {
    constexpr size_t most_named_queries = 100;
    for (bool more = in.accept("WITH"); more; more = in.accept(",")) {
        if (!at_named_query(in)) {
            query.with.push_back(aliased_expression(in));
            continue;
        }
        if (named.size() == most_named_queries)
            in.fail("WITH names more than " + std::to_string(most_named_queries) + " queries");
        const std::string name = in.take_name();
        const AstList columns = in.accept("(") ? expressions_until(in, ")") : AstList{};
        in.expect("AS");
        auto nested = with_column_names(*nested_select(in, named), columns);
        named[name] = std::move(nested);
    }
}

void select_list(TokenCursor& in, Select& query) {
    in.expect("SELECT");
    if (in.accept("DISTINCT ON ("))
        query.limit_by = expressions_until(in, ")");
    query.distinct = in.accept("DISTINCT");
    if (in.at("ALL") && !in.at(",", 1) && !in.at("FROM", 1))
        in.take();
    if (in.at("TOP") && in.peek(1).kind == TokenKind::number) {
        in.take();
        query.limit = number(in, false);
        in.accept("WITH TIES");
    }
    for (bool more = true; more; more = in.accept(",") && !in.at("FROM")) {
        const AstPtr column = expression(in);
        std::string alias = optional_alias(in);
        query.columns.push_back(alias.empty() ? column : with_alias(column, std::move(alias)));
    }
}

void from_clause(TokenCursor& in, Select& query, const NamedQueries& named) {
    if (in.at("(")) {
        query.source = nested_select(in, named);
    } else {
        query.table = in.take_name();
        if (in.accept("."))
            query.database = std::exchange(query.table, in.take_name());
        else if (const auto found = named.find(query.table); found != named.end())
            query.source = found->second;
        if (in.at("("))
            throw Error::refused("the table function " + query.table + " is not supported", "query the table itself");
    }
    query.table_alias = optional_alias(in);
    if (query.source && in.accept("("))
        query.source = with_column_names(*query.source, expressions_until(in, ")"));
    query.final = in.accept("FINAL");
    if (in.accept("SAMPLE")) {
        query.sample = expression(in);
        if (in.accept("OFFSET"))
            query.sample_offset = expression(in);
    }
    while (in.accept("ARRAY JOIN") || in.accept("LEFT ARRAY JOIN") || in.accept("INNER ARRAY JOIN"))
        std::ranges::copy(expression_list(in), std::back_inserter(query.array_join));
    if (in.at(",") || at_any_of(in, join_words))
        throw Error::refused("a JOIN is not supported", "explain the read of each table as a query of its own");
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
        in.accept("WITH TIES");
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
        if (!in.accept("WITH TIES"))
            in.expect("ONLY");
    }
}

/// WINDOW, QUALIFY and ORDER BY.
void clauses_with_windows(TokenCursor& in, Select& query) {
    const auto resolve = window_clause(in);
    if (in.accept("QUALIFY"))
        query.qualify = aliased_expression(in);
    for (bool more = in.accept("ORDER BY"); more; more = in.accept(","))
        query.order_by.push_back(order_item(in));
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

Select select_seeing(TokenCursor& in, NamedQueries named) {
    const TokenCursor::Level level(in);
    if (in.at("("))
        return *nested_select(in, named);
    Select query;
    with_clause(in, query, named);
    const bool starts_with_from = in.accept("FROM");
    if (starts_with_from)
        from_clause(in, query, named);
    select_list(in, query);
    if (!starts_with_from && in.accept("FROM"))
        from_clause(in, query, named);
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
    for (const std::string clause : {"UNION", "INTERSECT", "EXCEPT"})
        if (in.at(clause))
            throw Error::refused(clause + " is not supported", "explain each SELECT by itself");
    return query;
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

OrderItem order_item(TokenCursor& in) {
    OrderItem item{expression(in)};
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

Select select(TokenCursor& in) {
    return select_seeing(in, {});
}

} // namespace parts::grammar
