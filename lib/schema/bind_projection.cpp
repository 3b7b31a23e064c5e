#include "formats/base/quoting.h"
#include "lib/schema/binding.h"
#include "lib/schema/column_matchers.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace parts {
namespace {

/// What a projection does not take over from its parent's settings.
const std::vector<Setting>& parent_only_settings() {
    static const std::vector<Setting> settings = {
        {"add_minmax_index_for_numeric_columns", "0"},
        {"add_minmax_index_for_string_columns", "0"},
        {"add_minmax_index_for_temporal_columns", "0"},
        {"enable_block_number_column", "0"},
        {"enable_block_offset_column", "0"},
    };
    return settings;
}

ExprPtr not_stored_in_projection(const std::string& column, const std::string& projection) {
    return opaque_expr(column, fmt::format("a stored part of projection {} has no column {}", projection,
                                           quote_name_if_needed(column)));
}

KeyDefinition key_of_leading_columns(const TableDefinition& table, AstList syntax) {
    std::vector<ExprPtr> expressions;
    expressions.reserve(syntax.size());
    for (size_t i = 0; i < syntax.size(); ++i)
        expressions.push_back(reference_to(table.columns[i]));
    return make_key(std::move(syntax), std::move(expressions));
}

class ProjectionBinder {
public:
    ProjectionBinder(const TableDefinition& parent, ProjectionClause syntax)
        : parent_(parent), scope_(parent.scope()), aliases_(alias_columns(parent.syntax)),
          projection_{.name = syntax.name, .syntax = std::move(syntax)} {}

    ProjectionDefinition bind() && {
        Select& query = projection_.syntax.query;
        if (!query.group_by.empty() || query.order_by.empty()) {
            query.columns = without_matchers(query.columns);
            query.group_by = without_matchers(query.group_by);
        }
        for (const AstList* list : {&query.with, &query.columns, &query.group_by}) {
            for (const AstPtr& item : *list)
                collect_aliases(item, aliases_);
        }
        table_.context = parent_.context;
        table_.settings = parent_.settings;
        table_.settings.apply(parent_only_settings());
        table_.settings.apply(projection_.syntax.settings);

        if (query.where)
            projection_.where = note(bind_leniently(*expand_aliases(query.where, aliases_), scope_));
        projection_.is_aggregate = !query.group_by.empty() || query.order_by.empty();
        if (projection_.is_aggregate)
            bind_aggregate(query);
        else
            bind_normal(query);

        projection_.parent_columns = required_columns(inputs_);
        table_.primary_key = table_.sorting_key;
        bind_skip_indexes(table_);
        projection_.table = std::make_shared<const TableDefinition>(std::move(table_));
        return std::move(projection_);
    }

private:
    [[nodiscard]] AstList without_matchers(const AstList& items) const {
        AstList plain;
        for (const AstPtr& item : items) {
            if (item->kind == AstKind::asterisk)
                std::ranges::transform(match_columns(*item, parent_), std::back_inserter(plain),
                                       &MatchedColumn::expression);
            else
                plain.push_back(item->arguments.empty() ? item
                                                        : with_arguments(*item, without_matchers(item->arguments)));
        }
        return plain;
    }

    /// The column that `name` is, or is a subcolumn of; empty if there is none.
    [[nodiscard]] std::string column_under(std::string name) const {
        while (!name.empty() && !scope_.find(name))
            name.resize(name.find('.') == std::string::npos ? 0 : name.rfind('.'));
        return name;
    }

    void note_obstacle(const Error& error) {
        if (!projection_.obstacle)
            projection_.obstacle = Error::refused(fmt::format("projection {}: {}", projection_.name, error.cause));
    }

    /// Records an expression that building the projection evaluates.
    ExprPtr note(ExprPtr expression) {
        if (!expression->type)
            note_obstacle(obstacle_of(*expression));
        return inputs_.emplace_back(std::move(expression));
    }

    void require_known_columns(const Ast& node) const {
        for (const std::string& name : identifiers_in(node)) {
            if (column_under(name).empty())
                throw Error::usage(fmt::format("projection {} reads the unknown column {}", projection_.name,
                                               quote_name_if_needed(name)));
        }
    }

    AstPtr expanded(const AstPtr& node) const {
        AstPtr result = expand_aliases(node, aliases_);
        require_known_columns(*result);
        return result;
    }

    void add_read_columns(const AstPtr& item, std::unordered_set<std::string>& read) const {
        if (item->kind == AstKind::asterisk) {
            for (const MatchedColumn& column : match_columns(*item, parent_))
                add_read_columns(column.expression, read);
            return;
        }
        for (const std::string& name : identifiers_in(*expanded(item)))
            read.insert(column_under(name));
    }

    void bind_normal(const Select& query) {
        AstList selected = query.columns;
        AstList key;
        for (const OrderItem& item : query.order_by)
            key.push_back(item.expression);
        if (projection_.syntax.index_type == "commit_order") {
            selected = key;
            key = {make_identifier(std::string(block_number_column)),
                   make_identifier(std::string(block_offset_column))};
        }
        std::unordered_set<std::string> read;
        for (const AstList* list : {&selected, &key}) {
            for (const AstPtr& item : *list)
                add_read_columns(item, read);
        }
        for (const ColumnDefinition& column : parent_.columns) {
            if (read.contains(column.name))
                store_parent_column(column, read);
        }
        projection_.commit_order = store_hidden_column(block_offset_column, block_offset_column, read);
        projection_.commit_order |= store_hidden_column(block_number_column, block_number_column, read);
        projection_.stores_parent_offsets = store_hidden_column(part_offset_column, parent_offset_column, read);
        bind_normal_key(std::move(key));
    }

    void store_parent_column(const ColumnDefinition& column, const std::unordered_set<std::string>& stored) {
        ColumnDefinition copy{column.name, column.type, column.obstacle};
        if (column.default_expression) {
            const auto is_stored = [&](const NameAndType& input) { return stored.contains(input.name); };
            copy.default_kind = DefaultKind::default_value;
            copy.default_expression = std::ranges::all_of(required_columns(*column.default_expression), is_stored)
                                          ? column.default_expression
                                          : not_stored_in_projection(column.name, projection_.name);
        }
        add_column(table_, std::move(copy));
        projection_.values.push_back(note(reference_to(column)));
    }

    bool store_hidden_column(std::string_view source, std::string_view name,
                             const std::unordered_set<std::string>& read) {
        const std::string source_name(source);
        if (!read.contains(source_name) || parent_.find_column(source_name) != nullptr)
            return false;
        store_computed({std::string(name), hidden_column_type(source)});
        projection_.values.push_back(note(scope_.find(source_name)));
        return true;
    }

    void bind_normal_key(AstList key) {
        const AliasMap offsets = {
            {std::string(part_offset_column), make_identifier(std::string(parent_offset_column))}};
        std::vector<ExprPtr> expressions;
        for (AstPtr& element : key) {
            element = expanded(element);
            expressions.push_back(bind_leniently(*expand_aliases(element, offsets), table_.scope()));
            if (!expressions.back()->type)
                note_obstacle(obstacle_of(*expressions.back()));
        }
        table_.sorting_key = make_key(std::move(key), std::move(expressions));
    }

    /// A column that no default could stand in for.
    void store_computed(ColumnDefinition column) {
        column.default_kind = DefaultKind::materialized;
        column.default_expression = not_stored_in_projection(column.name, projection_.name);
        add_column(table_, std::move(column));
    }

    void bind_aggregate(const Select& query) {
        table_.engine = {Engine::aggregating, "AggregatingMergeTree"};
        AstList keys;
        for (const AstPtr& item : query.group_by) {
            AstPtr key = expanded(item);
            std::string name = canonical_text(*key);
            const ExprPtr value = bind_leniently(*key, scope_);
            if (value->kind == ExprKind::constant || table_.find_column(name) != nullptr)
                continue;
            store_computed(value->type ? ColumnDefinition{std::move(name), value->type}
                                       : column_of_unknown_type(std::move(name), "Nothing", obstacle_of(*value)));
            projection_.values.push_back(note(value));
            keys.push_back(std::move(key));
        }
        for (const AstPtr& item : query.columns) {
            if (!store_aggregates(expanded(item)))
                throw Error::usage(fmt::format("projection {}: {} is neither aggregated nor in GROUP BY",
                                               projection_.name, formatted_text(*item)),
                                   "a projection that does not aggregate needs ORDER BY");
        }
        table_.sorting_key = key_of_leading_columns(table_, std::move(keys));
    }

    /// False if `node` reads a column outside the keys and the aggregates.
    bool store_aggregates(const AstPtr& node) {
        if (table_.find_column(canonical_text(*node)) != nullptr || node->kind == AstKind::lambda)
            return true;
        if (node->kind == AstKind::identifier || node->kind == AstKind::asterisk)
            return false;
        if (!calls_aggregate(*node)) {
            if (std::ranges::all_of(node->arguments,
                                    [&](const AstPtr& argument) { return store_aggregates(argument); }))
                return true;
            // Only an aggregate function may read such a column, so an unknown function that does must be one.
            if (bind_leniently(*node, scope_)->type)
                return false;
        }
        store_aggregate(bind_aggregate_call(node, scope_));
        return true;
    }

    void store_aggregate(AggregateCall call) {
        if (table_.find_column(call.name) != nullptr)
            return;
        for (const ExprPtr& argument : call.arguments)
            note(argument);
        if (call.obstacle) {
            note_obstacle(*call.obstacle);
            store_computed(column_of_unknown_type(call.name, "Nothing", *call.obstacle));
        } else {
            store_computed({call.name, call.function->state_type()});
        }
        projection_.aggregates.push_back(std::move(call));
    }

    const TableDefinition& parent_;
    Scope scope_;
    AliasMap aliases_;
    ProjectionDefinition projection_;
    TableDefinition table_;
    std::vector<ExprPtr> inputs_;
};

} // namespace

ProjectionDefinition bind_projection(const TableDefinition& parent, ProjectionClause syntax) {
    return ProjectionBinder(parent, std::move(syntax)).bind();
}

TableDefinitionPtr projection_table(const ProjectionDefinition& projection, const std::vector<NameAndType>& stored) {
    if (!projection.is_aggregate)
        return projection.table;
    TableDefinition table = *projection.table;
    for (const auto& [name, type] : stored) {
        if (const auto found = table.positions.find(name); found != table.positions.end()) {
            table.columns[found->second].type = type;
            table.columns[found->second].obstacle.reset();
        }
    }
    table.primary_key = table.sorting_key = key_of_leading_columns(table, table.sorting_key.syntax);
    return std::make_shared<const TableDefinition>(std::move(table));
}

} // namespace parts
