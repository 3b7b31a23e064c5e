#include "lib/plan/catalog/planned_tables.h"

#include "formats/base/quoting.h"
#include "formats/storage/file.h"
#include "lib/plan/pruning/table_read.h"
#include "lib/query/joins.h"
#include "lib/query/linking.h"
#include "lib/rows/source/part_rows.h"
#include "lib/sql/parser.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

constexpr uint64_t most_scanned_rows = 1'000'000'000;

bool stores_parts(const CreateTable& syntax) {
    return syntax.engine.ends_with("MergeTree");
}

/// An argument such as `currentDatabase()` names none.
std::string name_in(const Ast& argument, const std::string& otherwise) {
    return argument.kind == AstKind::function || argument.text.empty() ? otherwise : argument.text;
}

SourceColumns declared_columns(const CreateTable& syntax) {
    SourceColumns columns;
    for (const ColumnClause& column : syntax.columns) {
        columns.push_back({column.name, nullptr, column.default_kind <= DefaultKind::default_value});
        try {
            columns.back().type = column.type.empty() ? nullptr : parse_type(column.type);
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
        }
    }
    return columns;
}

} // namespace

PlannedTables::PlannedTables(const TableSnapshot* given, OpenOptions options) : options_(std::move(options)) {
    if (given == nullptr) {
        if (std::ranges::count_if(schema(), stores_parts) == 1) {
            const CreateTable& only = *std::ranges::find_if(schema(), stores_parts);
            home_ = &open(only);
            database_ = only.database;
            name_ = only.name;
        }
        return;
    }
    home_ = &tables_.emplace_back(*given);
    options_.bind.context = given->definition->context;
    data_root_ = given->data_root;
    const size_t dot = given->name.find('.');
    database_ = dot == std::string::npos ? given->definition->syntax.database : given->name.substr(0, dot);
    name_ = given->name.substr(dot + 1);
    if (!given->has_given_definition)
        metadata_directory_ = std::filesystem::path(given->definition_file.path).parent_path();
    // A pipe has been read already.
    if (!std::filesystem::is_regular_file(options_.schema_file))
        schema_.emplace();
}

void PlannedTables::replace_home(TableIndexes table) {
    home_ = &tables_.emplace_front(std::move(table));
    resolved_.clear();
}

const TableIndexes& PlannedTables::indexes_of(const TableDefinition& table) const {
    return *std::ranges::find(tables_, &table, [](const TableIndexes& one) { return one.definition.get(); });
}

bool PlannedTables::is_home(const std::string& database, const std::string& name) const {
    const bool in_database = database.empty() || database_.empty() || database == database_;
    return home_ != nullptr && in_database && (name == name_ || name == home_->definition->syntax.name);
}

const std::vector<CreateTable>& PlannedTables::schema() try {
    if (!schema_)
        schema_ = parse_create_tables(read_file(options_.schema_file));
    return *schema_;
} catch (const Error& error) {
    throw error.in(options_.schema_file);
}

std::optional<CreateTable> PlannedTables::find_definition(const std::string& database, const std::string& name) {
    std::optional<CreateTable> found;
    for (const CreateTable& syntax : schema())
        if (syntax.name == name &&
            (syntax.database == database || (!found && (database.empty() || syntax.database.empty()))))
            found = syntax;
    const bool is_beside = database == database_ && !metadata_directory_.empty();
    if (!found && (is_beside || !data_root_.empty())) {
        const std::string directory =
            is_beside ? metadata_directory_ : data_root_ + "/metadata/" + escape_for_file_name(database);
        const std::string file = directory + '/' + escape_for_file_name(name) + ".sql";
        std::error_code unreachable;
        if (std::filesystem::is_regular_file(file, unreachable))
            for (CreateTable& syntax : parse_create_tables(read_file(file)))
                found = std::move(syntax);
    }
    if (found) {
        found->database = found->database.empty() ? database : found->database;
        found->name = name;
    }
    return found;
}

const TableIndexes& PlannedTables::open(const CreateTable& syntax) {
    const std::string by_name =
        "/data/" + escape_for_file_name(syntax.database) + '/' + escape_for_file_name(syntax.name);
    const std::string by_uuid = "/store/" + syntax.uuid.substr(0, 3) + '/' + syntax.uuid;
    const std::string directory = data_root_ + (syntax.uuid.empty() ? by_name : by_uuid);
    std::error_code unreachable;
    if (data_root_.empty() || !std::filesystem::is_directory(directory, unreachable))
        return tables_.emplace_back(TableName{syntax.database, syntax.name}.text(), bind_table(syntax, options_.bind));
    OpenOptions options = options_;
    options.schema_file.clear();
    return tables_.emplace_back(open_table({directory}, options));
}

NamedSource PlannedTables::source_of(const CreateTable& syntax) {
    const AstList& arguments = syntax.engine_arguments;
    if (syntax.engine == "View")
        return {.view = syntax.query, .database = syntax.database};
    if (const size_t dot = syntax.target.find('.'); !syntax.target.empty())
        return resolve(dot == std::string::npos ? syntax.database : syntax.target.substr(0, dot),
                       syntax.target.substr(dot + 1));
    if (syntax.engine == "Distributed" && arguments.size() >= 3) {
        NamedSource local = resolve(name_in(*arguments[1], syntax.database), arguments[2]->text);
        local.is_distributed = true;
        return local;
    }
    if (syntax.is_view && !syntax.uuid.empty())
        return resolve(syntax.database, ".inner_id." + syntax.uuid);
    if (stores_parts(syntax))
        return {.table = open(syntax).definition, .is_merge_tree = true};
    NamedSource other{.table = table_of_columns(declared_columns(syntax), context())};
    if (syntax.engine == "Merge" || syntax.engine == "Buffer" || syntax.engine == "Alias")
        other.inexact = "what the " + syntax.engine + " table " + syntax.name + " reads is not modelled";
    return other;
}

NamedSource PlannedTables::resolve(const std::string& database, const std::string& name) {
    if (is_home(database, name))
        return {.table = home_->definition, .is_merge_tree = true};
    if (database == "system" || equal_ignoring_case(database, "information_schema"))
        return {.table = table_of_columns({}, context())};
    // A name is unknown while it is being resolved, which ends any circle of tables that stand for each other.
    const auto [entry, is_new] = resolved_.try_emplace({database, name});
    if (!is_new)
        return entry->second;
    try {
        if (const std::optional<CreateTable> syntax = find_definition(database.empty() ? database_ : database, name))
            entry->second = source_of(*syntax);
    } catch (const Error& error) {
        if (home_ == nullptr || !home_->has_data) {
            resolved_.erase(entry);
            throw;
        }
        entry->second = {.table = table_of_columns({}, context()),
                         .inexact = name + " cannot be opened: " + error.message()};
    }
    return entry->second;
}

void PlannedTables::scan(const TableDefinition& table, const Query& query, const std::vector<std::string>& columns,
                         const RowSink& sink) {
    const TableIndexes& indexes = indexes_of(table);
    if (!indexes.has_data || !indexes.inexact.empty() || indexes.is_reordered)
        throw Error::refused("the rows of " + indexes.name + " are unavailable, so a subquery on it is not computed");
    for (const std::string& name : columns)
        if (table.find_column(name) == nullptr && !hidden_column_type(name))
            throw Error::refused("a subquery that reads " + name + " is not computed");
    const PartReads reads = prune_table(indexes, query, {}).parts;
    if (count_rows(reads) > most_scanned_rows)
        throw Error::refused("a subquery that reads more than a billion rows is not computed");
    for (const PartRead& read : reads)
        read_rows(indexes.parts[read.part], table, read.ranges, columns, sink);
}

void read_rows(const Part& part, const TableDefinition& table, const MarkRanges& ranges,
               const std::vector<std::string>& columns, const RowSink& sink) {
    constexpr uint64_t batch_rows = 8192;
    PartRows rows(part, &table, columns, DeletedRows::drop);
    for (const MarkRange& range : ranges) {
        rows.seek(range.begin);
        for (const uint64_t end = part.granule_starts[range.end]; rows.position() < end;)
            sink(rows.read(std::min(batch_rows, end - rows.position())));
    }
    part.drop_cache();
}

} // namespace parts
