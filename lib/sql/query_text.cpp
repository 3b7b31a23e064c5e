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

} // namespace

std::string with_parameters(std::string_view text, const QueryParameters& values) {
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
        if (value == values.end())
            throw Error::usage("the query parameter " + name + " has no value",
                               "give it one: SET param_" + name + " = ...");
        out.append(text.substr(copied, brace.offset - copied)).append(parameter_sql(type, value->second));
        copied = end;
    }
    return out.append(text.substr(copied));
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
