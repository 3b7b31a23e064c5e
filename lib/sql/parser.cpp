#include "lib/sql/parser.h"

#include "formats/base/error.h"
#include "lib/sql/grammar.h"
#include "lib/sql/migrations.h"

#include <algorithm>

namespace parts {
namespace {

/// A backslash can stand outside quotes only where a client has escaped the whole statement.
bool is_escaped_by_client(std::string_view text) {
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next())
        if (token.text == "\\")
            return true;
    return false;
}

/// Each line is one statement in TabSeparated form.
std::string without_client_escapes(std::string_view text) {
    constexpr std::string_view letters = "ntrbf0";
    constexpr std::string_view bytes("\n\t\r\b\f\0", letters.size());
    std::string out;
    for (size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\\' || i + 1 == text.size()) {
            out += text[i] == '\n' ? ';' : text[i];
            continue;
        }
        const size_t letter = letters.find(text[++i]);
        out += letter == std::string_view::npos ? text[i] : bytes[letter];
    }
    return out;
}

std::string line_comment_text(std::string_view comment) {
    const size_t begin = std::min(comment.find_first_not_of("- \t"), comment.size());
    comment.remove_prefix(begin);
    return std::string(comment.substr(0, comment.find_last_not_of(" \t\r") + 1));
}

void refuse_utf16(std::string_view text) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
        throw Error::usage("the SQL is saved as UTF-16", "save it as UTF-8");
}

} // namespace

AstPtr parse_expression(std::string_view text) {
    TokenCursor in(text);
    AstPtr result = grammar::aliased_expression(in);
    in.expect_end();
    return result;
}

Select parse_select(std::string_view text) {
    return parse_select(ScriptStatement{std::string(text)});
}

Select parse_select(const ScriptStatement& statement) {
    TokenCursor in(statement.text, statement.line, statement.column);
    if (in.accept("EXPLAIN"))
        while (!in.at_end() && !in.at("SELECT") && !in.at("WITH") && !in.at("FROM") && !in.at("("))
            in.take();
    Select query = grammar::select(in);
    if (in.accept("INTO OUTFILE"))
        while (!in.at_end() && !in.at("FORMAT") && !in.at("SETTINGS"))
            in.take();
    if (in.accept("FORMAT"))
        in.take_name();
    if (in.accept("SETTINGS"))
        std::ranges::move(grammar::settings(in), std::back_inserter(query.settings));
    in.expect_end();
    return query;
}

std::vector<CreateTable> parse_create_tables(std::string_view text) {
    const std::string plain = is_escaped_by_client(text) ? without_client_escapes(text) : std::string(text);
    return run_migrations(split_script(plain));
}

CreateTable parse_create_table(std::string_view text) {
    std::vector<CreateTable> tables = parse_create_tables(text);
    if (tables.size() != 1)
        throw Error::usage("expected one CREATE TABLE statement but found " + std::to_string(tables.size()),
                           "give the output of SHOW CREATE TABLE, or the table's metadata file");
    return std::move(tables.front());
}

IndexClause parse_index(std::string_view text) {
    TokenCursor in(text);
    in.expect("INDEX");
    in.accept("IF NOT EXISTS");
    IndexClause index = grammar::index_clause(in, in.take_name());
    in.expect_end();
    return index;
}

ProjectionClause parse_projection(std::string_view text) {
    TokenCursor in(text);
    if (in.accept("ALTER TABLE"))
        while (!in.at_end() && !in.at("ADD PROJECTION"))
            in.take();
    in.accept("ADD");
    in.accept("PROJECTION");
    in.accept("IF NOT EXISTS");
    std::string name = in.at("(") || in.at("SELECT") ? "" : in.take_name();
    ProjectionClause projection = grammar::projection_body(in);
    projection.name = std::move(name);
    in.expect_end();
    return projection;
}

std::vector<ScriptStatement> split_script(std::string_view text) {
    refuse_utf16(text);
    std::vector<ScriptStatement> statements;
    ScriptStatement current;
    constexpr size_t none = std::string_view::npos;
    size_t begin = none;
    size_t counted = 0;
    Lexer lexer(text);
    for (bool more = true; more;) {
        const Token token = lexer.next();
        more = token.kind != TokenKind::end;
        if (token.kind == TokenKind::comment) {
            if (begin == none && token.text.starts_with("--"))
                current.comments.push_back(line_comment_text(token.text));
        } else if (more && token.text != ";") {
            begin = std::min(begin, token.offset);
        } else if (begin != none) {
            advance_place(text.substr(counted, begin - counted), current.line, current.column);
            counted = begin;
            current.text = text.substr(begin, token.offset - begin);
            statements.push_back(current);
            current.comments.clear();
            begin = none;
        }
    }
    return statements;
}

} // namespace parts
