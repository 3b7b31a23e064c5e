#include "lib/plan/catalog/server_checks.h"

#include "lib/index/skip_index.h"
#include "lib/plan/catalog/schema_catalog.h"
#include "lib/query/setting_classes.h"
#include "lib/query/tree_binder.h"
#include "lib/schema/expand_aliases.h"
#include "lib/schema/setting_classes.h"

#include <algorithm>

namespace parts {
namespace {

// clang-format off
/// Each stands for all the engines whose names start with it.
constexpr std::string_view other_engine_families[] = {
    "Alias", "ArrowFlight", "Azure", "Buffer", "COSN", "DeltaLake", "Dictionary", "Distributed", "EmbeddedRocksDB",
    "Executable", "ExternalDistributed", "File", "Fuzz", "GCS", "GenerateRandom", "HDFS", "Hive", "Hudi", "Iceberg", "JDBC",
    "Join", "Kafka", "KeeperMap", "Log", "Loop", "MaterializedPostgreSQL", "Memory", "MongoDB", "MySQL", "NATS", "Null",
    "ODBC", "OSS", "Paimon", "PostgreSQL", "QueryRunner", "RabbitMQ", "Redis", "Remote", "S3", "SQLite", "Set", "Shared",
    "StripeLog", "TimeSeries", "TinyLog", "URL", "View", "YTsaurus",
};
/// Those that are not evaluated here, or that only earlier servers have.
constexpr std::string_view other_index_types[] = {
    "vector_similarity", "annoy", "usearch", "inverted", "full_text", "gin", "hypothesis",
};
// clang-format on

void require_known_engine(const CreateTable& table) {
    const auto is_member = [&](std::string_view family) { return table.engine.starts_with(family); };
    if (!table.engine.empty() && table.engine != "Merge" && std::ranges::none_of(other_engine_families, is_member))
        throw Error::usage("the engine " + table.engine + " is not known", "check its spelling and letter case");
    if (!table.indexes.empty() || !table.projections.empty())
        throw Error::usage("a " + table.engine + " table takes neither indexes nor projections",
                           "alter the MergeTree table behind it");
}

/// A dictionary or a table may be named without quotes in these.
bool may_name_table(const AstPtr& node) {
    const bool is_lookup =
        node->kind == AstKind::function && (node->text.starts_with("dict") || node->text.starts_with("joinGet"));
    return is_lookup ||
           ((node->is_call("in") || node->is_call("notIn")) && node->arguments.back()->kind == AstKind::identifier) ||
           std::ranges::any_of(node->arguments, may_name_table);
}

void require_known_columns(const TableDefinition& table, const std::string& owner, AstList expressions) {
    std::erase_if(expressions, [](const AstPtr& node) { return !node || may_name_table(node); });
    AliasMap aliases;
    for (const AstPtr& node : expressions)
        collect_aliases(node, aliases);
    const Scope scope = query_scope(table);
    for (const AstPtr& node : expressions) {
        for (const std::string& name : identifiers_in(*node)) {
            const std::string head = name.substr(0, name.find('.'));
            const auto is_member = [&](const ColumnDefinition& column) { return name.starts_with(column.name + '.'); };
            if (!scope.find(name) && !scope.find(head) && !aliases.contains(head) && !table.ephemerals.contains(head) &&
                std::ranges::none_of(table.columns, is_member) && !is_clock_function(name))
                throw Error::usage(owner + " reads " + name + ", which is no column of " + table.syntax.name,
                                   "check its spelling, and drop what uses a column before the column");
        }
    }
}

void require_sound_columns(const TableDefinition& table) {
    // Every type of today's ClickHouse is known here. Object has been removed from it.
    for (const ColumnClause& column : table.syntax.columns) {
        try {
            if (!column.type.empty() && column.type != type_not_inferred &&
                column.type.find("Object") == std::string::npos)
                parse_type(column.type);
        } catch (const Error& error) {
            if (error.cause.starts_with("the type ") && error.cause.ends_with(" is not supported"))
                throw Error::usage("column " + column.name + ": " + error.cause, error.remedy);
        }
    }
    for (const ColumnClause& column : table.syntax.columns)
        require_known_columns(table, "the column " + column.name, {column.default_expression, column.ttl});
    for (const TtlClause& rule : table.syntax.ttl)
        require_known_columns(table, "the TTL", {rule.expression, rule.where});
}

void require_sound_indexes(const TableDefinition& table) {
    for (const IndexClause& index : table.syntax.indexes)
        require_known_columns(table, "the index " + index.name, index.expressions);
    for (const SkipIndexDefinition& index : table.indexes) {
        const std::string obstacle =
            std::ranges::count(other_index_types, index.type) == 0 ? skip_index_obstacle(index) : "";
        const bool misfits_type = index.type.ends_with("bf_v1") && obstacle.find(" index over ") != std::string::npos;
        if (obstacle.starts_with("indexes of type") || misfits_type)
            throw Error::usage("the index " + index.name + ": " + obstacle,
                               "check the type's spelling, and what it can index");
    }
}

void require_sound_projections(const TableDefinition& table) {
    for (const ProjectionClause& projection : table.syntax.projections) {
        const Select& query = projection.query;
        AstList expressions = query.columns;
        expressions.insert(expressions.end(), query.with.begin(), query.with.end());
        expressions.insert(expressions.end(), query.group_by.begin(), query.group_by.end());
        std::ranges::transform(query.order_by, std::back_inserter(expressions), &OrderItem::expression);
        expressions.push_back(query.where);
        require_known_columns(table, "the projection " + projection.name, std::move(expressions));
    }
    if (!table.projections.empty() && table.engine.kind != Engine::ordinary &&
        table.settings.deduplicate_merge_projection_mode == "throw")
        throw Error::usage("a " + table.engine.name +
                               " table takes no projection while deduplicate_merge_projection_mode is 'throw'",
                           "first MODIFY SETTING deduplicate_merge_projection_mode = 'rebuild'");
}

void require_sound_settings(const TableDefinition& table, const BindOptions& options) {
    bool allows_nullable_key = false;
    for (const auto* settings : {&options.server_defaults, &table.syntax.settings, &options.settings})
        for (const Setting& setting : *settings)
            allows_nullable_key = setting.name == "allow_nullable_key" ? setting.value != "0" : allows_nullable_key;
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const ExprPtr& element : key->expressions)
            if (!allows_nullable_key && element->type && is_nullable(*element->type))
                throw Error::usage("the key " + element->name + " is Nullable", "add SETTINGS allow_nullable_key = 1");
    for (const Setting& setting : table.syntax.settings)
        if (class_of_table_setting(setting.name) == TableSettingClass::unknown && !is_query_setting(setting.name))
            throw Error::usage("the setting " + setting.name + " is not known", "check its spelling");
}

/// Whether the stored bytes mean the same under both types, which is all that a key's column may undergo.
bool keeps_stored_values(const TypePtr& before, const TypePtr& after) {
    const Type& from = *bare_type(before);
    const Type& to = *bare_type(after);
    const bool is_relabelled = from.id == to.id || !from.is_number() || !to.is_number();
    return is_nullable(*before) == is_nullable(*after) && from.layout == to.layout && from.width == to.width &&
           from.scale == to.scale && is_relabelled;
}

void require_possible_alter(const TableDefinition& table, const CreateTable& before, const AlterCommand& command) {
    const auto old_column = [&](const std::string& name) {
        return std::ranges::find(before.columns, name, &ColumnClause::name);
    };
    if (command.kind == AlterKind::modify_order_by) {
        for (const OrderItem& item : command.order_by) {
            const auto is_same = [&](const OrderItem& old) {
                return canonical_text(*old.expression) == canonical_text(*item.expression);
            };
            if (std::ranges::any_of(before.order_by.value_or(before.primary_key.value_or(std::vector<OrderItem>{})),
                                    is_same))
                continue;
            for (const std::string& name : identifiers_in(*item.expression))
                if (old_column(name) != before.columns.end())
                    throw Error::usage("the existing column " + name + " cannot be added to the sorting key",
                                       "create a table with the new key, or add a projection");
        }
    }
    const auto old = old_column(command.name);
    if (command.kind != AlterKind::modify_column || old == before.columns.end() || old->type.empty() || old->nullable)
        return;
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const NameAndType& column : key->columns)
            if (column.name == command.name && !keeps_stored_values(parse_type(old->type), column.type))
                throw Error::usage("the type of the key column " + column.name + " cannot be changed",
                                   "create a table with the new type");
}

} // namespace

void require_accepted_by_server(const CreateTable& table, const MigrationStep& step, const BindOptions& options) try {
    if (!stores_parts(table))
        return require_known_engine(table);
    const TableDefinitionPtr bound = bind_table(table, options);
    require_sound_columns(*bound);
    require_sound_indexes(*bound);
    require_sound_projections(*bound);
    require_sound_settings(*bound, options);
    for (const AlterCommand& command : step.commands)
        if (step.before)
            require_possible_alter(*bound, *step.before, command);
} catch (const Error& error) {
    throw Error::usage(error.cause, error.remedy);
}

} // namespace parts
