#include "lib/sql/alter.h"

#include "lib/sql/grammar.h"

#include <algorithm>

namespace parts::grammar {
namespace {

/// What follows the keywords of a command.
using CommandRest = void (*)(TokenCursor&, AlterCommand&);

void nothing_more(TokenCursor& /*in*/, AlterCommand& /*command*/) {}

void partition_clause(TokenCursor& in, AlterCommand& command) {
    if (in.accept("IN PARTITION ID"))
        command.partition = {.id = in.take_string()};
    else if (in.accept("IN PARTITION"))
        command.partition = {.value = expression(in)};
}

void placement(TokenCursor& in, AlterCommand& command) {
    command.first = in.accept("FIRST");
    if (in.accept("AFTER"))
        command.after = column_name(in);
}

void named_target(TokenCursor& in, AlterCommand& command) {
    command.name = column_name(in);
    partition_clause(in, command);
}

/// Whether a comma is next, and after it one more name of a list rather than a command.
bool list_goes_on(const TokenCursor& in);

std::vector<std::string> name_list(TokenCursor& in) {
    std::vector<std::string> names;
    for (bool more = true; more; more = list_goes_on(in) && in.accept(","))
        names.push_back(column_name(in));
    return names;
}

void settings_to_set(TokenCursor& in, AlterCommand& command) {
    for (bool more = true; more; more = list_goes_on(in) && in.accept(","))
        command.settings.push_back(setting(in));
}

void settings_to_reset(TokenCursor& in, AlterCommand& command) {
    std::ranges::transform(name_list(in), std::back_inserter(command.names), to_lower_ascii);
}

void added_column(TokenCursor& in, AlterCommand& command) {
    command.column = column_declaration(in);
    command.name = command.column.name;
    placement(in, command);
}

void modified_column(TokenCursor& in, AlterCommand& command) {
    added_column(in, command);
    if (in.accept("REMOVE"))
        command.removed_property = to_lower_ascii(in.take_name());
    else if (in.accept("MODIFY SETTING"))
        settings_to_set(in, command);
    else if (in.accept("RESET SETTING"))
        settings_to_reset(in, command);
}

void renamed_column(TokenCursor& in, AlterCommand& command) {
    command.name = column_name(in);
    in.expect("TO");
    command.new_name = column_name(in);
}

void commented_column(TokenCursor& in, AlterCommand& command) {
    command.name = column_name(in);
    command.column = {.name = command.name, .comment = in.take_string()};
}

void added_index(TokenCursor& in, AlterCommand& command) {
    command.index = index_clause(in, in.take_name());
    command.name = command.index.name;
    placement(in, command);
}

void added_projection(TokenCursor& in, AlterCommand& command) {
    command.name = in.take_name();
    command.projection = projection_body(in);
    command.projection.name = command.name;
    placement(in, command);
}

void added_constraint(TokenCursor& in, AlterCommand& command) {
    command.constraint = constraint_clause(in);
    command.name = command.constraint.name;
}

void statistics_target(TokenCursor& in, AlterCommand& command) {
    if (!in.accept("ALL") && in.at_name())
        command.names = name_list(in);
    if (in.accept("TYPE"))
        command.statistics = name_list(in);
    partition_clause(in, command);
}

void ttl_rules(TokenCursor& in, AlterCommand& command) {
    for (bool more = true; more; more = list_goes_on(in) && in.accept(","))
        command.ttl.push_back(ttl_clause(in));
}

void affected_rows(TokenCursor& in, AlterCommand& command) {
    partition_clause(in, command);
    in.expect("WHERE");
    command.where = expression(in);
}

void updated_rows(TokenCursor& in, AlterCommand& command) {
    for (bool more = true; more; more = in.accept(",")) {
        std::string column = column_name(in);
        in.expect("=");
        command.assignments.push_back({std::move(column), expression(in)});
    }
    affected_rows(in, command);
}

void skip_to_next_command(TokenCursor& in, AlterCommand& /*command*/) {
    while (!in.at_end() && !in.at(",") && !in.at(")") && !in.at("SETTINGS"))
        in.at("(") ? void(in.take_parenthesized()) : void(in.take());
}

void view_query(TokenCursor& in, AlterCommand& command) {
    const size_t begin = in.peek().offset;
    select(in);
    command.value = in.text_since(begin);
}

struct CommandSyntax {
    std::string_view keywords;
    AlterKind kind;
    CommandRest rest;
};

constexpr CommandSyntax command_syntax[] = {
    {"ADD COLUMN", AlterKind::add_column, added_column},
    {"DROP COLUMN", AlterKind::drop_column, named_target},
    {"RENAME COLUMN", AlterKind::rename_column, renamed_column},
    {"MODIFY COLUMN", AlterKind::modify_column, modified_column},
    {"ALTER COLUMN", AlterKind::modify_column, modified_column},
    {"READ COLUMN", AlterKind::modify_column, modified_column},
    {"COMMENT COLUMN", AlterKind::comment_column, commented_column},
    {"CLEAR COLUMN", AlterKind::clear_column, named_target},
    {"MATERIALIZE COLUMN", AlterKind::materialize_column, named_target},
    {"ADD INDEX", AlterKind::add_index, added_index},
    {"DROP INDEX", AlterKind::drop_index, named_target},
    {"CLEAR INDEX", AlterKind::clear_index, named_target},
    {"MATERIALIZE INDEX", AlterKind::materialize_index, named_target},
    {"ADD PROJECTION", AlterKind::add_projection, added_projection},
    {"DROP PROJECTION", AlterKind::drop_projection, named_target},
    {"CLEAR PROJECTION", AlterKind::clear_projection, named_target},
    {"MATERIALIZE PROJECTION", AlterKind::materialize_projection, named_target},
    {"ADD STATISTICS", AlterKind::add_statistics, statistics_target},
    {"MODIFY STATISTICS", AlterKind::modify_statistics, statistics_target},
    {"DROP STATISTICS", AlterKind::drop_statistics, statistics_target},
    {"CLEAR STATISTICS", AlterKind::clear_statistics, statistics_target},
    {"MATERIALIZE STATISTICS", AlterKind::materialize_statistics, statistics_target},
    {"ADD CONSTRAINT", AlterKind::add_constraint, added_constraint},
    {"DROP CONSTRAINT", AlterKind::drop_constraint, named_target},
    {"MODIFY TTL", AlterKind::modify_ttl, ttl_rules},
    {"REMOVE TTL", AlterKind::modify_ttl, nothing_more},
    {"MATERIALIZE TTL", AlterKind::materialize_ttl, partition_clause},
    {"MODIFY SETTING", AlterKind::modify_setting, settings_to_set},
    {"RESET SETTING", AlterKind::reset_setting, settings_to_reset},
    {"MODIFY ORDER BY", AlterKind::modify_order_by,
     [](auto& in, auto& command) { command.order_by = sorting_key(in); }},
    {"MODIFY SAMPLE BY", AlterKind::modify_sample_by,
     [](auto& in, auto& command) { command.sample_by = expression(in); }},
    {"REMOVE SAMPLE BY", AlterKind::modify_sample_by, nothing_more},
    {"MODIFY COMMENT", AlterKind::modify_comment, [](auto& in, auto& command) { command.value = in.take_string(); }},
    {"MODIFY QUERY", AlterKind::modify_query, view_query},
    {"MODIFY REFRESH", AlterKind::move_parts, skip_to_next_command},
    {"MODIFY DEFINER", AlterKind::move_parts, skip_to_next_command},
    {"MODIFY SQL SECURITY", AlterKind::move_parts, skip_to_next_command},
    {"UPDATE", AlterKind::update, updated_rows},
    {"DELETE", AlterKind::delete_rows, affected_rows},
    {"APPLY DELETED MASK", AlterKind::apply_deleted_mask, partition_clause},
    {"APPLY PATCHES", AlterKind::apply_patches, partition_clause},
    {"REWRITE PARTS", AlterKind::rewrite_parts, partition_clause},
    {"DROP PARTITION", AlterKind::move_parts, skip_to_next_command},
    {"DROP PART", AlterKind::move_parts, skip_to_next_command},
    {"DROP DETACHED", AlterKind::move_parts, skip_to_next_command},
    {"FORGET PARTITION", AlterKind::move_parts, skip_to_next_command},
    {"REPLACE PARTITION", AlterKind::move_parts, skip_to_next_command},
    {"ATTACH", AlterKind::move_parts, skip_to_next_command},
    {"DETACH", AlterKind::move_parts, skip_to_next_command},
    {"MOVE", AlterKind::move_parts, skip_to_next_command},
    {"FETCH", AlterKind::move_parts, skip_to_next_command},
    {"FREEZE", AlterKind::move_parts, skip_to_next_command},
    {"UNFREEZE", AlterKind::move_parts, skip_to_next_command},
};

const CommandSyntax* command_at(const TokenCursor& in, size_t ahead) {
    const auto* found =
        std::ranges::find_if(command_syntax, [&](const auto& syntax) { return in.at(syntax.keywords, ahead); });
    return found == std::end(command_syntax) ? nullptr : found;
}

bool list_goes_on(const TokenCursor& in) {
    return in.at(",") && command_at(in, in.at("(", 1) ? 2 : 1) == nullptr;
}

AlterCommand alter_command(TokenCursor& in) {
    const bool enclosed = in.accept("(");
    const CommandSyntax* syntax = command_at(in, 0);
    if (syntax == nullptr)
        in.fail_expecting("an ALTER command");
    const size_t begin = in.peek().offset;
    in.expect(syntax->keywords);
    AlterCommand command{.kind = syntax->kind, .optional = in.accept("IF EXISTS") || in.accept("IF NOT EXISTS")};
    syntax->rest(in, command);
    command.text = in.text_since(begin);
    if (enclosed)
        in.expect(")");
    return command;
}

} // namespace

std::vector<AlterCommand> alter_commands(TokenCursor& in) {
    std::vector<AlterCommand> commands;
    for (bool more = true; more; more = in.accept(","))
        commands.push_back(alter_command(in));
    if (in.accept("SETTINGS"))
        settings(in);
    in.expect_end();
    return commands;
}

} // namespace parts::grammar

namespace parts {

std::vector<AlterCommand> parse_alter_commands(std::string_view text) {
    TokenCursor in(text);
    return in.at_end() ? std::vector<AlterCommand>{} : grammar::alter_commands(in);
}

} // namespace parts
