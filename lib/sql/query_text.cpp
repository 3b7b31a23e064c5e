#include "lib/sql/query_text.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/sql/grammar.h"

#include <algorithm>

namespace parts {
namespace {

/// A value is in the escaped form of TabSeparated, which is that of a literal but for its bare quotes.
std::string string_literal_of(std::string_view value) {
    std::string literal = "'";
    for (size_t i = 0; i < value.size(); ++i) {
        const bool escapes = value[i] == '\\' && i + 1 < value.size();
        if (escapes || value[i] == '\'' || value[i] == '\\')
            literal += '\\';
        literal += value[escapes ? ++i : i];
    }
    return literal + '\'';
}

std::string parameter_sql(const std::string& type, const std::string& value) {
    if (type == "Identifier")
        return quote(value, '`');
    const bool is_composite = type.starts_with("Array") || type.starts_with("Tuple") || type.starts_with("Map");
    const std::string literal = is_composite ? quote(value) : value == "\\N" ? "NULL" : string_literal_of(value);
    return type == "String" ? literal : "CAST(" + literal + ", " + quote(type) + ')';
}

std::string substituted(std::string_view text, const QueryParameters& values, bool only_identifiers) {
    if (text.find('{') == std::string_view::npos)
        return std::string(text);
    std::string out;
    size_t copied = 0;
    for (TokenCursor in(text); !in.at_end();) {
        const Token brace = in.take();
        if (brace.text != "{" || in.peek().kind != TokenKind::word || !in.at(":", 1) || !in.at_name(2))
            continue;
        const std::string name = in.take_name();
        in.expect(":");
        const std::string type = grammar::type(in);
        const size_t end = in.peek().offset + 1;
        in.expect("}");
        const auto value = values.find(to_lower_ascii(name));
        if (only_identifiers && (type != "Identifier" || value == values.end()))
            continue;
        if (value == values.end())
            throw Error::usage("the query parameter " + name + " has no value",
                               "give it one: --param " + name + "=VALUE");
        out.append(text.substr(copied, brace.offset - copied)).append(parameter_sql(type, value->second));
        copied = end;
    }
    return out.append(text.substr(copied));
}

} // namespace

std::string with_parameters(std::string_view text, const QueryParameters& values) {
    return substituted(text, values, false);
}

std::string with_identifiers(std::string_view text, const QueryParameters& values) {
    return substituted(text, values, true);
}

std::string with_variables(std::string_view text, const Variables& values) {
    constexpr std::string_view before_default = ":-";
    std::string out;
    for (size_t begin = text.find("${"); begin != std::string_view::npos; begin = text.find("${")) {
        const size_t end = std::min(text.find_first_of("}$\n", begin + 2), text.size());
        const std::string_view inside = text.substr(begin + 2, end - begin - 2);
        const size_t name_size = inside.find(before_default);
        const auto value = values.find(inside.substr(0, name_size));
        const bool is_filled =
            text.substr(end).starts_with('}') && (value != values.end() || name_size != std::string_view::npos);
        out += text.substr(0, is_filled ? begin : end);
        if (is_filled)
            out += value != values.end() ? std::string_view(value->second)
                                         : inside.substr(name_size + before_default.size());
        text.remove_prefix(end + (is_filled ? 1 : 0));
    }
    return out.append(text);
}

void require_no_variable(std::string_view text) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        const std::string_view rest = text.substr(token.offset + token.text.size());
        if (token.kind != TokenKind::word || !token.text.ends_with('$') || !rest.starts_with('{'))
            continue;
        const std::string name(rest.substr(1, rest.find_first_of("}\n") - 1));
        throw Error::usage("${" + name + "} has no value", "give it one: --var " + name + "=VALUE");
    }
}

std::string comment_text(std::string_view comment) {
    if (comment.starts_with("/*"))
        comment.remove_suffix(2);
    comment.remove_prefix(std::min(comment.find_first_not_of("-/*#! \t\r\n"), comment.size()));
    return std::string(comment.substr(0, comment.find_last_not_of("* \t\r\n") + 1));
}

std::string query_tokens(std::string_view text) {
    std::string tokens;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next())
        if (token.kind != TokenKind::comment && token.text != ";")
            tokens.append(token.text).push_back(' ');
    return tokens;
}

std::string query_shape(std::string_view text) {
    std::string shape;
    Token previous;
    bool keeps_literal = false;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        if (token.kind == TokenKind::comment || token.text == ";")
            continue;
        if ((token.kind != TokenKind::number && token.kind != TokenKind::string) || keeps_literal)
            shape.append(token.text).push_back(' ');
        else if (shape.ends_with("? , "))
            shape.resize(shape.size() - 2);
        else if (!shape.ends_with("? "))
            shape += "? ";
        const bool follows_name = previous.kind == TokenKind::quoted_name ||
                                  (previous.kind == TokenKind::word && !equal_ignoring_case(previous.text, "IN"));
        keeps_literal = equal_ignoring_case(token.text, "INTERVAL") || token.text == "." ||
                        (token.text == "[" && follows_name) ||
                        (token.text == "(" && previous.text.starts_with("toInterval"));
        previous = token;
    }
    return shape;
}

} // namespace parts
