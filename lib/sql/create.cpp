#include "lib/sql/grammar.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace parts::grammar {
namespace {

DefaultKind default_keyword(TokenCursor& in) {
    if (in.accept("DEFAULT"))
        return DefaultKind::default_value;
    if (in.accept("MATERIALIZED"))
        return DefaultKind::materialized;
    if (in.accept("ALIAS"))
        return DefaultKind::alias;
    return in.accept("EPHEMERAL") ? DefaultKind::ephemeral : DefaultKind::none;
}

bool at_column_modifier(const TokenCursor& in) {
    constexpr std::string_view starts[] = {
        "DEFAULT",  "MATERIALIZED",   "ALIAS",        "EPHEMERAL", "COMMENT", "CODEC", "TTL",   "STATISTICS",
        "SETTINGS", "PRIMARY KEY",    "NOT NULL",     ",",         ")",       "NULL",  "FIRST", "AFTER",
        "REMOVE",   "MODIFY SETTING", "RESET SETTING"};
    return in.at_end() || std::ranges::any_of(starts, [&](std::string_view phrase) { return in.at(phrase); });
}

std::vector<Setting> parenthesized_settings(TokenCursor& in) {
    in.expect("(");
    std::vector<Setting> result = settings(in);
    in.expect(")");
    return result;
}

/// Takes one modifier; false if there is none.
bool column_modifier(TokenCursor& in, ColumnClause& column) {
    if (const DefaultKind kind = default_keyword(in); kind != DefaultKind::none) {
        column.default_kind = kind;
        if (kind != DefaultKind::ephemeral || !at_column_modifier(in) || in.at("NULL"))
            column.default_expression = expression(in);
    } else if (in.accept("NULL")) {
        column.nullable = true;
    } else if (in.accept("NOT NULL")) {
        column.nullable = false;
    } else if (in.accept("COMMENT")) {
        column.comment = in.take_string();
    } else if (in.accept("CODEC")) {
        column.codec = in.take_parenthesized();
    } else if (in.accept("STATISTICS (")) {
        for (const AstPtr& kind_of_statistics : expressions_until(in, ")"))
            column.statistics.push_back(kind_of_statistics->text);
    } else if (in.accept("TTL")) {
        column.ttl = expression(in);
    } else if (in.at("SETTINGS (") && in.accept("SETTINGS")) {
        column.settings = parenthesized_settings(in);
    } else {
        return false;
    }
    return true;
}

void column_clause(TokenCursor& in, CreateTable& table) {
    ColumnClause column = column_declaration(in);
    if (in.accept("PRIMARY KEY")) {
        auto& key = table.primary_key ? *table.primary_key : table.primary_key.emplace();
        key.push_back({make_identifier(column.name)});
        while (column_modifier(in, column)) {
        }
    }
    if (column.type.empty() && !column.default_expression)
        in.fail("the column " + column.name + " has neither a type nor a default");
    table.columns.push_back(std::move(column));
}

AstList index_expressions(TokenCursor& in) {
    AstList items = tuple_elements(expression(in));
    while (in.accept(","))
        items.push_back(expression(in));
    in.expect("TYPE");
    return items;
}

/// Whether the element at the cursor has TYPE in it, which tells an index from a column named `index`.
bool element_has_type_keyword(const TokenCursor& in) {
    size_t open = 0;
    for (size_t ahead = 2; in.peek(ahead).kind != TokenKind::end; ++ahead) {
        if (open == 0 && (in.at("TYPE", ahead) || in.at(")", ahead) || (ahead == 2 && in.at(",", ahead))))
            return in.at("TYPE", ahead);
        if (open == 0 && in.at(",", ahead))
            return false;
        open += in.at("(", ahead) ? 1 : 0;
        open -= in.at(")", ahead) ? 1 : 0;
    }
    return false;
}

void table_element(TokenCursor& in, CreateTable& table) {
    if (in.at("INDEX") && element_has_type_keyword(in) && in.accept("INDEX")) {
        table.indexes.push_back(index_clause(in, in.take_name()));
    } else if ((in.at("( SELECT", 2) || in.at("( WITH", 2) || in.at("INDEX", 2)) && in.accept("PROJECTION")) {
        std::string name = in.take_name();
        table.projections.push_back(projection_body(in));
        table.projections.back().name = std::move(name);
    } else if ((in.at("CHECK", 2) || in.at("ASSUME", 2)) && in.accept("CONSTRAINT")) {
        table.constraints.push_back(constraint_clause(in));
    } else if (in.accept("PRIMARY KEY")) {
        table.primary_key = sorting_key(in);
    } else {
        column_clause(in, table);
    }
}

void ttl_group_by(TokenCursor& in, TtlClause& rule) {
    rule.action = TtlAction::group_by;
    for (bool more = true; more; more = in.accept(","))
        rule.group_by.push_back(expression(in));
    // A comma may also start the next rule.
    for (bool more = in.accept("SET"); more; more = in.at("=", 2) && in.accept(",")) {
        std::string column = in.take_name();
        in.expect("=");
        rule.assignments.push_back({std::move(column), expression(in)});
    }
}

/// Takes one clause that follows the columns; false if there is none.
bool storage_clause(TokenCursor& in, CreateTable& table) {
    if (in.accept("ENGINE")) {
        in.accept("=");
        table.engine = in.take_name();
        if (in.accept("("))
            table.engine_arguments = expressions_until(in, ")");
    } else if (in.accept("PARTITION BY")) {
        table.partition_by = tuple_elements(expression(in));
    } else if (in.accept("PRIMARY KEY")) {
        table.primary_key = sorting_key(in);
    } else if (in.accept("ORDER BY")) {
        table.order_by = sorting_key(in);
    } else if (in.accept("SAMPLE BY")) {
        table.sample_by = expression(in);
    } else if (in.accept("TTL")) {
        for (bool more = true; more; more = in.accept(","))
            table.ttl.push_back(ttl_clause(in));
    } else if (in.accept("SETTINGS")) {
        std::ranges::move(settings(in), std::back_inserter(table.settings));
    } else if (in.accept("COMMENT")) {
        table.comment = in.take_string();
    } else {
        return false;
    }
    return true;
}

void table_heading(TokenCursor& in, CreateTable& table) {
    table.if_not_exists = in.accept("IF NOT EXISTS");
    std::tie(table.database, table.name) = qualified_name(in);
    for (;;) {
        if (in.accept("UUID")) {
            table.uuid = in.take_string();
        } else if (in.accept("TO INNER UUID")) {
            table.inner_uuid = in.take_string();
        } else if (in.accept("TO")) {
            const auto [database, name] = qualified_name(in);
            table.target = database.empty() ? name : database + '.' + name;
        } else if (in.accept("ON CLUSTER") || in.accept("FROM")) {
            cluster_name(in);
        } else if (in.accept("REFRESH")) {
            while (!in.at_end() && !in.at("(") && !in.at("TO") && !in.at("ENGINE") && !in.at("AS"))
                in.take();
        } else {
            return;
        }
    }
}

void take_query(TokenCursor& in, CreateTable& table) {
    const size_t begin = in.peek().offset;
    while (!in.at_end() && !(in.at("COMMENT") && in.peek(1).kind == TokenKind::string))
        in.take();
    table.query = in.text_since(begin);
}

/// What follows AS: a table to take the structure of, or a query.
void structure_source(TokenCursor& in, CreateTable& table) {
    if (!in.at_name() || in.at("SELECT") || in.at("WITH"))
        return take_query(in, table);
    if (in.at("(", 1)) // A table function.
        return;
    std::tie(table.model_database, table.model) = qualified_name(in);
    while (storage_clause(in, table)) {
    }
}

void view_source(TokenCursor& in, CreateTable& table) {
    while (!in.accept("AS")) {
        if (in.at_end())
            return;
        in.take();
    }
    take_query(in, table);
}

/// Who a view runs as, which may also stand before VIEW.
void skip_sql_security(TokenCursor& in) {
    while (in.at("DEFINER") || in.at("SQL SECURITY")) {
        if (!in.accept("SQL SECURITY") && in.accept("DEFINER"))
            in.accept("=");
        in.take();
    }
}

} // namespace

std::string column_name(TokenCursor& in) {
    std::string name = in.take_name();
    while (in.accept("."))
        name += '.' + in.take_name();
    return name;
}

void cluster_name(TokenCursor& in) {
    if (in.take().text == "{")
        while (!in.at_end() && in.take().text != "}") {
        }
}

ColumnClause column_declaration(TokenCursor& in) {
    ColumnClause column{.name = column_name(in)};
    in.accept("TYPE");
    if (!at_column_modifier(in))
        column.type = type(in);
    while (column_modifier(in, column)) {
    }
    return column;
}

IndexClause index_clause(TokenCursor& in, std::string name) {
    IndexClause index{.name = std::move(name)};
    index.expressions = index_expressions(in);
    index.type = to_lower_ascii(in.take_name());
    if (in.accept("("))
        index.arguments = expressions_until(in, ")");
    if (in.accept("GRANULARITY")) {
        const std::string_view digits = in.peek().text;
        uint64_t granularity = 0;
        if (std::from_chars(digits.begin(), digits.end(), granularity).ptr != digits.end() || granularity == 0)
            in.fail_expecting("a positive whole number");
        in.take();
        index.granularity = granularity;
    }
    return index;
}

ConstraintClause constraint_clause(TokenCursor& in) {
    ConstraintClause constraint{.name = in.take_name()};
    constraint.assumed = in.accept("ASSUME");
    if (!constraint.assumed)
        in.expect("CHECK");
    constraint.expression = expression(in);
    return constraint;
}

TtlClause ttl_clause(TokenCursor& in) {
    TtlClause rule{expression(in)};
    if (in.accept("RECOMPRESS CODEC")) {
        rule.action = TtlAction::recompress;
        rule.codec = in.take_parenthesized();
    } else if (in.at("TO DISK") || in.at("TO VOLUME")) {
        rule.action = in.accept("TO DISK") ? TtlAction::move_to_disk : TtlAction::move_to_volume;
        in.accept("TO VOLUME");
        in.accept("IF EXISTS");
        rule.destination = in.take_string();
    } else {
        in.accept("DELETE");
    }
    if (in.accept("WHERE"))
        rule.where = expression(in);
    if (in.accept("GROUP BY"))
        ttl_group_by(in, rule);
    return rule;
}

std::pair<std::string, std::string> qualified_name(TokenCursor& in) {
    std::string first = in.take_name();
    if (!in.accept("."))
        return {"", first};
    return {first, in.take_name()};
}

ProjectionClause projection_body(TokenCursor& in) {
    ProjectionClause projection;
    if (in.accept("INDEX")) {
        projection.query.columns = {make_identifier("_part_offset")};
        for (const AstPtr& key : index_expressions(in))
            projection.query.order_by.push_back({key});
        projection.index_type = to_lower_ascii(in.take_name());
    } else {
        projection.query = select(in);
        // A tuple among other items stays one column of the key.
        if (std::vector<OrderItem>& key = projection.query.order_by; key.size() == 1) {
            const OrderItem whole = std::exchange(key, {}).front();
            for (const AstPtr& element : tuple_elements(whole.expression))
                key.push_back({element, whole.descending});
        }
    }
    if (in.accept("WITH SETTINGS"))
        projection.settings = parenthesized_settings(in);
    return projection;
}

std::optional<CreateTable> create_table(TokenCursor& in) {
    if (!in.accept("CREATE OR REPLACE") && !in.accept("CREATE") && !in.accept("ATTACH") && !in.accept("REPLACE"))
        return std::nullopt;
    in.accept("TEMPORARY");
    skip_sql_security(in);
    CreateTable table;
    table.is_view = in.accept("MATERIALIZED VIEW");
    if (in.accept("VIEW"))
        table.engine = "View";
    else if (!table.is_view && !in.accept("TABLE"))
        return std::nullopt;
    table_heading(in, table);
    for (bool more = in.accept("("); more; more = !in.accept(")")) {
        table_element(in, table);
        if (!in.accept(",") && !in.at(")"))
            in.fail_expecting("',' or ')'");
    }
    while (storage_clause(in, table)) {
    }
    if (table.is_view || table.engine == "View")
        view_source(in, table);
    else if (in.accept("AS") || in.accept("CLONE AS") || in.accept("EMPTY AS"))
        structure_source(in, table);
    else
        in.expect_end();
    if (table.engine.empty() && table.model.empty() && (table.order_by || table.primary_key))
        table.engine = "MergeTree"; // The default_table_engine.
    return table;
}

} // namespace parts::grammar
