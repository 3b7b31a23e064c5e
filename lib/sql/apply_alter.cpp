#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "lib/sql/alter.h"
#include "lib/sql/grammar.h"

#include <algorithm>
#include <fmt/core.h>

namespace parts {
namespace {

Error alter_fails(const AlterCommand& command, std::string_view why) {
    return Error::usage(fmt::format("{}: {}", command.text, why), "give every migration, in the order in which it ran");
}

/// The end of `items` if the command allows the name to be missing.
template <class Item>
auto find_target(std::vector<Item>& items, const AlterCommand& command) {
    const auto found = std::ranges::find(items, command.name, &Item::name);
    if (found == items.end() && !command.optional)
        throw alter_fails(command, "the table has nothing of that name");
    return found;
}

template <class Item>
void insert_item(std::vector<Item>& items, Item item, const AlterCommand& command) {
    auto place = command.first ? items.begin() : items.end();
    if (!command.after.empty()) {
        const auto before = std::find_if(items.rbegin(), items.rend(), [&](const Item& other) {
            return other.name == command.after || other.name.starts_with(command.after + '.');
        });
        if (before == items.rend())
            throw alter_fails(command, "the table has no " + quote_name_if_needed(command.after));
        place = before.base();
    }
    items.insert(place, std::move(item));
}

template <class Item>
void add_item(std::vector<Item>& items, const Item& item, const AlterCommand& command) {
    if (std::ranges::find(items, item.name, &Item::name) == items.end())
        insert_item(items, item, command);
    else if (!command.optional)
        throw alter_fails(command, "the name is taken");
}

template <class Item>
void drop_item(std::vector<Item>& items, const AlterCommand& command) {
    if (const auto found = find_target(items, command); found != items.end())
        items.erase(found);
}

/// Commands name the members of a Nested as columns of their own.
void split_nested(std::vector<ColumnClause>& columns, std::string_view member) {
    const auto nested = std::ranges::find_if(columns, [&](const ColumnClause& column) {
        return column.type.starts_with("Nested(") && member.starts_with(column.name + '.');
    });
    if (nested == columns.end())
        return;
    std::vector<ColumnClause> members;
    TokenCursor in(nested->type);
    for (bool more = in.accept("Nested ("); more; more = in.accept(",")) {
        ColumnClause& column = members.emplace_back(*nested);
        column.name += '.' + in.take_name();
        column.type = "Array(" + grammar::type(in) + ')';
    }
    columns.insert(columns.erase(nested), members.begin(), members.end());
}

void change_settings(std::vector<Setting>& settings, const AlterCommand& command) {
    std::erase_if(settings, [&](const Setting& old) {
        return std::ranges::count(command.names, old.name) != 0 ||
               std::ranges::count(command.settings, old.name, &Setting::name) != 0;
    });
    std::ranges::copy(command.settings, std::back_inserter(settings));
}

void remove_property(ColumnClause& column, const AlterCommand& command) {
    const std::string& property = command.removed_property;
    if (property == "default" || property == "materialized" || property == "alias") {
        column.default_kind = DefaultKind::none;
        column.default_expression = nullptr;
    } else if (property == "codec") {
        column.codec.clear();
    } else if (property == "comment") {
        column.comment.clear();
    } else if (property == "ttl") {
        column.ttl = nullptr;
    } else if (property == "settings") {
        column.settings.clear();
    } else {
        throw alter_fails(command, "a column has no such property");
    }
}

/// What the command does not state stays as it was.
void modify_column(std::vector<ColumnClause>& columns, const AlterCommand& command) {
    const auto found = find_target(columns, command);
    if (found == columns.end())
        return;
    ColumnClause& column = *found;
    const ColumnClause& stated = command.column;
    if (!stated.type.empty()) {
        column.type = stated.type;
        column.nullable = stated.nullable;
    }
    if (stated.default_kind != DefaultKind::none) {
        column.default_kind = stated.default_kind;
        column.default_expression = stated.default_expression;
    }
    column.codec = stated.codec.empty() ? column.codec : stated.codec;
    column.comment = stated.comment.empty() ? column.comment : stated.comment;
    column.ttl = stated.ttl ? stated.ttl : column.ttl;
    column.statistics = stated.statistics.empty() ? column.statistics : stated.statistics;
    std::ranges::copy(stated.settings, std::back_inserter(column.settings));
    change_settings(column.settings, command);
    if (!command.removed_property.empty())
        remove_property(column, command);
    if (command.first || (!command.after.empty() && command.after != command.name)) {
        ColumnClause moved = std::move(column);
        columns.erase(found);
        insert_item(columns, std::move(moved), command);
    }
}

void drop_column(std::vector<ColumnClause>& columns, const AlterCommand& command) {
    const auto is_member = [&](const ColumnClause& column) { return column.name.starts_with(command.name + '.'); };
    if (std::ranges::count(columns, command.name, &ColumnClause::name) != 0 || std::erase_if(columns, is_member) == 0)
        drop_item(columns, command);
}

AstPtr with_column_renamed(const AstPtr& node, const AlterCommand& command) {
    if (node->kind == AstKind::identifier && node->text == command.name)
        return with_alias(make_identifier(command.new_name), node->alias);
    if (node->kind == AstKind::lambda &&
        std::ranges::any_of(node->parameters, [&](const AstPtr& name) { return name->text == command.name; }))
        return node;
    AstList arguments;
    for (const AstPtr& argument : node->arguments)
        arguments.push_back(with_column_renamed(argument, command));
    return arguments == node->arguments ? node : with_arguments(*node, std::move(arguments));
}

/// Keys and projections are left alone, as ClickHouse renames no column that they use.
void rename_column(CreateTable& table, const AlterCommand& command) {
    const auto found = find_target(table.columns, command);
    if (found == table.columns.end())
        return;
    found->name = command.new_name;
    const auto rename_in = [&](AstPtr& node) { node = node ? with_column_renamed(node, command) : node; };
    std::ranges::for_each(table.columns, rename_in, &ColumnClause::default_expression);
    std::ranges::for_each(table.columns, rename_in, &ColumnClause::ttl);
    std::ranges::for_each(table.constraints, rename_in, &ConstraintClause::expression);
    for (IndexClause& index : table.indexes)
        std::ranges::for_each(index.expressions, rename_in);
    for (TtlClause& rule : table.ttl) {
        rename_in(rule.expression);
        rename_in(rule.where);
        for (TtlAssignment& assignment : rule.assignments) {
            rename_in(assignment.expression);
            assignment.column = assignment.column == command.name ? command.new_name : assignment.column;
        }
    }
}

void change_statistics(std::vector<ColumnClause>& columns, const AlterCommand& command) {
    for (ColumnClause& column : columns) {
        if (!command.names.empty() && std::ranges::count(command.names, column.name) == 0)
            continue;
        if (command.kind != AlterKind::add_statistics)
            column.statistics.clear();
        for (const std::string& kind : command.statistics)
            if (std::ranges::count(column.statistics, kind) == 0)
                column.statistics.push_back(kind);
    }
}

} // namespace

void apply_alter(CreateTable& table, const AlterCommand& command) {
    split_nested(table.columns, command.name);
    split_nested(table.columns, command.after);
    switch (command.kind) {
    case AlterKind::add_column: add_item(table.columns, command.column, command); break;
    case AlterKind::drop_column:
        if (!command.partition)
            drop_column(table.columns, command);
        break;
    case AlterKind::rename_column: rename_column(table, command); break;
    case AlterKind::modify_column:
    case AlterKind::comment_column: modify_column(table.columns, command); break;
    case AlterKind::add_index: add_item(table.indexes, command.index, command); break;
    case AlterKind::drop_index: drop_item(table.indexes, command); break;
    case AlterKind::add_projection: add_item(table.projections, command.projection, command); break;
    case AlterKind::drop_projection: drop_item(table.projections, command); break;
    case AlterKind::add_statistics:
    case AlterKind::modify_statistics:
    case AlterKind::drop_statistics: change_statistics(table.columns, command); break;
    case AlterKind::add_constraint: add_item(table.constraints, command.constraint, command); break;
    case AlterKind::drop_constraint: drop_item(table.constraints, command); break;
    case AlterKind::modify_ttl: table.ttl = command.ttl; break;
    case AlterKind::modify_setting:
    case AlterKind::reset_setting: change_settings(table.settings, command); break;
    case AlterKind::modify_order_by:
        table.primary_key = table.primary_key ? table.primary_key : table.order_by;
        table.order_by = command.order_by;
        break;
    case AlterKind::modify_sample_by: table.sample_by = command.sample_by; break;
    case AlterKind::modify_comment: table.comment = command.value; break;
    case AlterKind::modify_query: table.query = command.value; break;
    default: break;
    }
}

} // namespace parts
