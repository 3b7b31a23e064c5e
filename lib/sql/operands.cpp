#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/sql/grammar.h"

#include <algorithm>
#include <charconv>

namespace parts::grammar {
namespace {

/// A keyword that starts a clause. No word is reserved in ClickHouse, so it may still be a column's name.
bool at_reserved_word(const TokenCursor& in) {
    constexpr std::string_view reserved[] = {"SELECT", "FROM", "WHERE", "PREWHERE", "HAVING", "AS"};
    const auto is_next = [&](std::string_view phrase) { return in.at(phrase); };
    return in.at("GROUP BY") || in.at("ORDER BY") || (std::ranges::any_of(reserved, is_next) && !is_used_as_name(in));
}

/// One item, or several in parentheses.
AstList matcher_items(TokenCursor& in, AstPtr (*item)(TokenCursor&)) {
    return in.accept("(") ? expressions_until(in, ")") : AstList{item(in)};
}

/// The function after APPLY, as a lambda.
AstPtr applied_function(const AstPtr& written) {
    if (written->kind == AstKind::lambda)
        return written;
    const AstPtr column = make_identifier("column");
    return with_arguments({.kind = AstKind::lambda, .text = "lambda", .parameters = {column}},
                          {make_function(written->text, {column}, written->arguments)});
}

/// What follows `*`, or the call `columns`.
AstPtr asterisk(TokenCursor& in, const AstPtr& columns = nullptr, std::string qualifier = {}) {
    const TokenCursor::Level level(in);
    Ast matcher{.kind = AstKind::asterisk, .text = columns ? "COLUMNS" : "*", .qualifier = std::move(qualifier)};
    if (columns)
        matcher.parameters.push_back(columns);
    AstList excluded;
    for (;;) {
        if (in.accept("EXCEPT STRICT") || (!in.at("EXCEPT SELECT") && !in.at("EXCEPT ( SELECT") && in.accept("EXCEPT")))
            std::ranges::copy(matcher_items(in, operand), std::back_inserter(excluded));
        else if (in.accept("REPLACE STRICT") || in.accept("REPLACE"))
            std::ranges::copy(matcher_items(in, aliased_expression), std::back_inserter(matcher.parameters));
        else if (in.accept("APPLY"))
            std::ranges::transform(matcher_items(in, [](TokenCursor& from) { return expression(from); }),
                                   std::back_inserter(matcher.parameters), applied_function);
        else
            return with_arguments(matcher, std::move(excluded));
    }
}

AstPtr dotted_name(TokenCursor& in) {
    std::string name = in.take_name();
    for (;;) {
        if (in.accept(". *"))
            return asterisk(in, nullptr, name);
        if (in.accept("[ ]"))
            name += ".:`Array(JSON)`";
        else if (in.accept(". @"))
            name += ".@" + quote(in.take_name(), '`');
        else if (in.accept(". :"))
            name += ".:" + quote(in.take_name(), '`');
        else if (in.accept(". ^"))
            name += ".^" + quote(in.take_name(), '`');
        else if (in.at_name(1) && in.accept("."))
            name += '.' + in.take_name();
        else
            return make_identifier(std::move(name));
    }
}

/// Closes the parenthesis of a subquery that starts at `begin`.
AstPtr subquery_of(TokenCursor& in, Select query, size_t begin) {
    Ast node{.kind = AstKind::subquery,
             .text = in.text_since(begin),
             .query = std::make_shared<const Select>(std::move(query))};
    in.expect(")");
    return std::make_shared<const Ast>(std::move(node));
}

AstPtr parenthesized(TokenCursor& in) {
    in.expect("(");
    const size_t begin = in.peek().offset;
    if ((in.at("SELECT") || in.at("WITH")) && !in.at(",", 1) && !in.at(")", 1))
        return subquery_of(in, select(in), begin);
    if (in.accept(")"))
        return operator_call("tuple", {});
    AstPtr first = aliased_expression(in);
    if (first->query && (in.at("UNION") || in.at("INTERSECT") || in.at("EXCEPT")))
        return subquery_of(in, set_operations(in, *first->query), begin);
    if (!in.accept(",")) {
        in.expect(")");
        return first;
    }
    AstList items = expressions_until(in, ")");
    items.insert(items.begin(), first);
    return operator_call("tuple", std::move(items));
}

AstPtr case_expression(TokenCursor& in) {
    AstList arguments;
    const bool has_subject = !in.at("WHEN");
    if (has_subject)
        arguments.push_back(expression(in));
    while (in.accept("WHEN")) {
        arguments.push_back(expression(in));
        in.expect("THEN");
        arguments.push_back(expression(in));
    }
    arguments.push_back(in.accept("ELSE") ? expression(in) : make_literal(LiteralKind::null, "NULL"));
    in.expect("END");
    return make_function(has_subject ? "caseWithExpression" : "multiIf", std::move(arguments));
}

AstPtr interval_unit(TokenCursor& in, AstPtr count) {
    std::string function = interval_function(in.peek().text);
    if (function.empty())
        in.fail_expecting("a unit of time");
    in.take();
    return make_function(std::move(function), {std::move(count)});
}

AstPtr interval_literal(TokenCursor& in) {
    if (in.peek().kind != TokenKind::string)
        return interval_unit(in, expression(in));
    const std::string text = in.take_string();
    TokenCursor inside(text);
    AstPtr count = number(inside, inside.accept("-"));
    if (inside.at_end())
        return interval_unit(in, count);
    AstList intervals{interval_unit(inside, count)};
    while (!inside.at_end())
        intervals.push_back(interval_unit(inside, number(inside, inside.accept("-"))));
    return intervals.size() == 1 ? intervals.front() : operator_call("tuple", std::move(intervals));
}

/// INTERVAL is also a common column name.
bool at_interval_literal(const TokenCursor& in) {
    if (!in.at("INTERVAL"))
        return false;
    const TokenKind next = in.peek(1).kind;
    return next == TokenKind::number || next == TokenKind::string || in.at("(", 1) ||
           (in.at_name(1) && (in.at("(", 2) || !interval_function(in.peek(2).text).empty()) && !in.at("IN", 1) &&
            !in.at("AS", 1) && !in.at("AND", 1) && !in.at("OR", 1)) ||
           (in.at("-", 1) && !interval_function(in.peek(3).text).empty());
}

AstPtr word_operand(TokenCursor& in) {
    if (in.accept("NULL"))
        return make_literal(LiteralKind::null, "NULL");
    if (in.at("TRUE") || in.at("FALSE"))
        return make_literal(LiteralKind::boolean, to_lower_ascii(in.take().text));
    if (in.at("inf") || in.at("nan"))
        return number(in, false);
    if ((!is_used_as_name(in) || in.at("CASE -") || in.at("CASE NOT")) && in.accept("CASE"))
        return case_expression(in);
    if (at_interval_literal(in) && in.accept("INTERVAL"))
        return interval_literal(in);
    if (in.peek(1).kind == TokenKind::string && (in.at("DATE") || in.at("TIMESTAMP"))) {
        const char* function = in.at("DATE") ? "toDate" : "toDateTime";
        in.take();
        return make_function(function, {operand(in)});
    }
    if (in.peek(1).kind == TokenKind::string && in.accept("x"))
        return make_function("unhex", {operand(in)});
    if (at_reserved_word(in))
        in.fail_expecting("an expression");
    if (in.accept("COLUMNS ("))
        return asterisk(in, make_function("COLUMNS", expressions_until(in, ")")));
    return in.at("(", 1) ? call(in) : dotted_name(in);
}

} // namespace

std::string interval_function(std::string_view unit) {
    constexpr std::pair<std::string_view, std::string_view> units[] = {
        {"Nanosecond", " ns "}, {"Microsecond", " mcs "}, {"Millisecond", " ms "}, {"Second", " ss s "},
        {"Minute", " mi n "},   {"Hour", " hh h "},       {"Day", " dd d "},       {"Week", " wk ww "},
        {"Month", " mm m "},    {"Quarter", " qq q "},    {"Year", " yyyy yy "},
    };
    const std::string word = to_lower_ascii(unit);
    for (const auto& [name, abbreviations] : units) {
        const std::string lower = to_lower_ascii(name);
        if (word == lower || word == lower + 's' || abbreviations.find(' ' + word + ' ') != std::string_view::npos)
            return "toInterval" + std::string(name);
    }
    return {};
}

AstPtr number(TokenCursor& in, bool negative) {
    if (in.peek().kind != TokenKind::number && !in.at("inf") && !in.at("nan"))
        in.fail_expecting("a number");
    std::string digits = to_lower_ascii(in.peek().text);
    std::erase(digits, '_');
    int base = 10;
    if (digits.starts_with("0x") || digits.starts_with("0b"))
        base = digits[1] == 'x' ? 16 : 2;
    uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, failure] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, value, base);
    const bool whole = failure == std::errc() && stop == end && (!negative || value <= uint64_t{1} << 63U);
    if (!whole && base != 10)
        in.fail_expecting("a number of at most 64 bits");
    in.take();
    if (whole)
        return make_literal(LiteralKind::integer, (negative && value != 0 ? "-" : "") + std::to_string(value));
    return make_literal(LiteralKind::floating, (negative ? "-" : "") + digits);
}

bool is_used_as_name(const TokenCursor& in) {
    constexpr std::string_view after_operand[] = {
        "AS",       "FROM",      "WHERE",     "AND",     "OR",    "IN",           "NOT",         "IS",
        "LIKE",     "ILIKE",     "BETWEEN",   "ASC",     "DESC",  "THEN",         "ELSE",        "END",
        "GROUP BY", "ORDER BY",  "SETTINGS",  "HAVING",  "LIMIT", "PARTITION BY", "PRIMARY KEY", "TTL",
        "TYPE",     "SAMPLE BY", "GLOBAL IN", "COMMENT", "CODEC"};
    const Token& next = in.peek(1);
    if (next.kind == TokenKind::symbol)
        return next.text != "(" && next.text != "{" && !(in.at("SELECT *") || in.at("SELECT [") || in.at("SELECT -"));
    return next.kind == TokenKind::end ||
           std::ranges::any_of(after_operand, [&](std::string_view phrase) { return in.at(phrase, 1); });
}

AstPtr operand(TokenCursor& in) {
    switch (in.peek().kind) {
    case TokenKind::number: return number(in, false);
    case TokenKind::string: return make_literal(LiteralKind::string, in.take_string());
    case TokenKind::quoted_name: return dotted_name(in);
    case TokenKind::word: return word_operand(in);
    default: break;
    }
    if (in.at("("))
        return parenthesized(in);
    if (in.accept("["))
        return operator_call("array", expressions_until(in, "]"));
    if (in.accept("*"))
        return asterisk(in);
    if (in.at("{"))
        in.fail("this query parameter has no value");
    in.fail_expecting("an expression");
}

std::string type(TokenCursor& in) {
    constexpr std::string_view continuations[] = {"PRECISION", "VARYING",   "LARGE",  "OBJECT",
                                                  "CHAR",      "CHARACTER", "SIGNED", "UNSIGNED"};
    const auto take_continuations = [&](std::string& text) {
        while (std::ranges::any_of(continuations, [&](std::string_view word) { return in.at(word); }))
            text.append(" ").append(in.take().text);
    };
    if (!in.at_name())
        in.fail_expecting("a type");
    std::string text = in.take_name();
    take_continuations(text);
    if (in.at("("))
        text += '(' + in.take_parenthesized() + ')';
    take_continuations(text);
    return text;
}

} // namespace parts::grammar
