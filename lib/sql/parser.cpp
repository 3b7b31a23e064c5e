#include "lib/sql/parser.h"

#include "formats/base/error.h"
#include "lib/sql/grammar.h"
#include "lib/sql/migration_text.h"
#include "lib/sql/migrations.h"
#include "lib/sql/query_text.h"

#include <algorithm>

namespace parts {
namespace {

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
    MigratedSchema schema;
    for (const ScriptStatement& statement : up_statements(text))
        if (const MigrationStep step = schema.run(statement); step.fault && step.outcome == StatementOutcome::malformed)
            throw Error(*step.fault);
    return std::move(schema).take_tables();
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

std::vector<ScriptStatement> split_script(std::string_view text, std::vector<ScriptComment>* comments) {
    refuse_utf16(text);
    std::vector<ScriptStatement> statements;
    constexpr size_t none = std::string_view::npos;
    size_t begin = none;
    size_t counted = 0;
    size_t line = 1;
    size_t column = 1;
    size_t last_line = 0; // Where the last statement ended.
    const auto move_to = [&](size_t offset) {
        advance_place(text.substr(counted, offset - counted), line, column);
        counted = offset;
    };
    Lexer lexer(text);
    for (bool more = true; more;) {
        const Token token = lexer.next();
        more = token.kind != TokenKind::end;
        if (token.kind == TokenKind::comment) {
            move_to(token.offset);
            // A block comment after a semicolon introduces what follows it on its line, if anything does.
            const Token next = Lexer(lexer).next();
            const bool introduces = next.kind != TokenKind::end &&
                                    text.substr(token.offset, next.offset - token.offset).find_first_of("\r\n") == none;
            const bool is_of_last = begin != none || (line == last_line && !introduces);
            if (comments != nullptr)
                comments->push_back({comment_text(token.text), line, statements.size() - (is_of_last ? 1 : 0)});
        } else if (more && token.text != ";") {
            if (begin != none)
                continue;
            move_to(begin = token.offset);
            statements.push_back({"", line, column});
        } else if (begin != none) {
            statements.back().text = text.substr(begin, token.offset - begin);
            move_to(token.offset);
            last_line = line;
            begin = none;
        }
    }
    return statements;
}

} // namespace parts
