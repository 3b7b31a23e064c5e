#include "lib/table/changes/change_planner.h"

#include "formats/base/quoting.h"
#include "lib/expr/cast.h"

#include <algorithm>

namespace parts {
namespace {

constexpr size_t max_default_depth = 100;

const std::string mask_name(row_exists_column);

/// A command on a Nested holds for its members.
bool names_column(const AlterCommand& command, const std::string& column) {
    return column == command.name ||
           (command.kind != AlterKind::rename_column && column.starts_with(command.name + '.'));
}

ExprPtr text_constant(std::string_view text) {
    Column value(simple_type(TypeId::String));
    value.push_bytes(text);
    return constant_expr(std::move(value));
}

/// Every part keeps a copy, for its messages.
std::string shortened(const AlterCommand& command) {
    constexpr size_t most_bytes = 1000;
    return command.text.size() <= most_bytes ? command.text : command.text.substr(0, most_bytes) + "...";
}

Error cannot_apply(const ParsedMutation& mutation, const AlterCommand& command, const std::string& cause) {
    return Error::refused("the mutation " + command.text + " cannot be applied: " + cause,
                          "let a server finish it; if it cannot, parts check shows how to cancel it")
        .in(mutation.path);
}

} // namespace

ChangePlanner::ChangePlanner(const Part& part, TableDefinitionPtr table, const ExprContext& context,
                             std::span<const ParsedMutation> mutations, const std::vector<std::string>& ignored_columns)
    : part_(part), context_(context), mutations_(mutations), planned_{.table = std::move(table)} {
    for (size_t position = 0; position < part.columns->size(); ++position) {
        const std::string& name = (*part.columns)[position].name;
        const std::optional<std::string> current =
            std::ranges::count(ignored_columns, name) == 0 ? current_name(name, 0) : std::nullopt;
        if (current != name)
            planned_.changed.insert({name, current.value_or(name)});
        if (current) {
            planned_.stored[*current] = position;
            planned_.supplied.insert(*current);
        }
    }
}

std::optional<std::string> ChangePlanner::current_name(std::string name, int64_t version) const {
    for (const ParsedMutation& mutation : mutations_) {
        // Without a definition, columns go by their stored names.
        if (mutation.number <= version || !planned_.table)
            continue;
        for (const AlterCommand& command : mutation.commands) {
            if (command.kind == AlterKind::drop_column && names_column(command, name))
                return std::nullopt;
            if (command.kind == AlterKind::rename_column && names_column(command, name))
                name = command.new_name;
        }
    }
    return name;
}

void ChangePlanner::add_patch(const std::shared_ptr<const PatchPart>& patch) {
    const int64_t version = patch->name().data_version();
    for (const std::string& column : patch->updated_columns()) {
        const std::optional<std::string> name = current_name(column, version);
        const auto exists = [&] {
            return planned_.table ? planned_.table->find_column(*name) != nullptr : planned_.stored.contains(*name);
        };
        if (name && (name == mask_name || exists()))
            waiting_patches_[*name].push_back({patch, column});
    }
    planned_.version = std::max(planned_.version, version);
    planned_.patches.push_back(patch->name().to_string());
}

void ChangePlanner::flush_patches() {
    // A column that the part lacks gets its default from the patched values of the others.
    for (const bool supplied : {true, false}) {
        for (auto& [column, sources] : waiting_patches_) {
            if (sources.empty() || planned_.supplied.contains(column) != supplied)
                continue;
            provide(column);
            add_step({.kind = ChangeStep::Kind::patch,
                      .columns = {column},
                      .patched = std::make_shared<const PatchedRows>(std::exchange(sources, {}), context_)});
        }
    }
    waiting_patches_.clear();
}

void ChangePlanner::provide(const std::string& column, size_t depth) {
    if (planned_.supplied.contains(column))
        return;
    if (depth > max_default_depth)
        throw Error::refused("the defaults of the missing columns refer to each other in a circle").in(part_.directory);
    const ColumnDefinition* declared = planned_.table ? planned_.table->find_column(column) : nullptr;
    if (declared == nullptr || !declared->default_expression) {
        planned_.steps.push_back({.kind = ChangeStep::Kind::reset, .columns = {column}});
        return;
    }
    for (const NameAndType& input : required_columns(*declared->default_expression))
        provide(input.name, depth + 1);
    planned_.steps.push_back({.columns = {column}, .values = {declared->default_expression}});
}

void ChangePlanner::add_step(ChangeStep step) {
    std::vector<ExprPtr> read = step.values;
    if (step.where) {
        read.push_back(step.where);
        provide(mask_name);
        for (const std::string& column : step.columns)
            provide(column);
    }
    for (const NameAndType& input : required_columns(read))
        provide(input.name);
    planned_.supplied.insert(step.columns.begin(), step.columns.end());
    planned_.changed.insert(step.columns.begin(), step.columns.end());
    planned_.steps.push_back(std::move(step));
}

bool ChangePlanner::is_in(const std::optional<PartitionClause>& partition) const {
    if (!partition || !partition->value)
        return !partition || partition->id == part_.name.partition;
    const KeyDefinition& key = planned_.table->partition_key;
    const AstList elements = key.size() == 1 && !partition->value->is_call("tuple") ? AstList{partition->value}
                                                                                    : tuple_elements(partition->value);
    if (elements.size() != key.size())
        throw Error::refused("its partition does not fit the partition key");
    const std::vector<Column> own = key.empty() ? std::vector<Column>() : part_.read_partition(key.types());
    for (size_t i = 0; i < own.size(); ++i) {
        const ExprPtr value = cast_expr(bind_expression(*elements[i], scope_of({}, context_)), own[i].type, context_);
        if (compare_rows(*evaluate(*value, {.rows = 1}), 0, own[i], 0) != 0)
            return false;
    }
    return true;
}

ExprPtr ChangePlanner::bind(const Ast& expression, const ParsedMutation& mutation) const {
    auto& [mutex, known] = *mutation.bound;
    const std::scoped_lock lock(mutex);
    for (const std::string& partition : {std::string(), part_.name.partition})
        if (const auto found = known.find({&expression, partition}); found != known.end())
            return found->second;
    std::string asked_partition;
    Scope scope = planned_.table->scope();
    scope.find = [&, find = scope.find](const std::string& name) -> ExprPtr {
        const std::optional<std::string> current = current_name(name, mutation.number);
        if (ExprPtr column = current && name != part_offset_column ? find(*current) : nullptr)
            return column;
        return name == "_partition_id" ? text_constant(asked_partition = part_.name.partition) : nullptr;
    };
    ExprPtr bound = bind_expression(expression, scope);
    static_cast<void>(type_of(*bound));
    if (!bound->deterministic)
        throw Error::refused(formatted_text(expression) + " is not deterministic");
    return known[{&expression, asked_partition}] = bound;
}

void ChangePlanner::add_update(const AlterCommand& command, const ParsedMutation& mutation) {
    ChangeStep step{.where = bind(*command.where, mutation), .origin = shortened(command)};
    static const AstPtr zero = make_literal(LiteralKind::integer, "0");
    for (const TtlAssignment& assignment :
         command.kind == AlterKind::delete_rows ? std::vector<TtlAssignment>{{mask_name, zero}} : command.assignments) {
        const std::optional<std::string> name = current_name(assignment.column, mutation.number);
        if (!name)
            continue;
        const ColumnDefinition* column = planned_.table->find_column(*name);
        if (column == nullptr && name != mask_name)
            throw Error::refused("the table has no column " + quote_name_if_needed(*name));
        step.columns.push_back(*name);
        step.values.push_back(cast_expr(bind(*assignment.expression, mutation),
                                        column != nullptr ? column->type : hidden_column_type(mask_name), context_));
    }
    std::set<std::string> updated(step.columns.begin(), step.columns.end());
    add_step(std::move(step));
    refresh_materialized(std::move(updated), shortened(command));
}

void ChangePlanner::refresh_materialized(std::set<std::string> updated, const std::string& origin) {
    ChangeStep step{.origin = origin};
    for (const ColumnDefinition& column : planned_.table->columns) {
        if (column.default_kind != DefaultKind::materialized ||
            std::ranges::none_of(required_columns(*column.default_expression),
                                 [&](const NameAndType& input) { return updated.contains(input.name); }))
            continue;
        static_cast<void>(type_of(*column.default_expression));
        if (!column.default_expression->deterministic)
            throw Error::refused("the MATERIALIZED column " + quote_name_if_needed(column.name) +
                                 " is not deterministic");
        step.columns.push_back(column.name);
        step.values.push_back(column.default_expression);
    }
    if (!step.columns.empty())
        add_step(std::move(step));
}

void ChangePlanner::add_command(const AlterCommand& command, const ParsedMutation& mutation) {
    const int64_t version = mutation.number;
    if (command.kind == AlterKind::update || command.kind == AlterKind::delete_rows) {
        add_update(command, mutation);
    } else if (command.kind == AlterKind::clear_column) {
        const std::string name = current_name(command.name, version).value_or("");
        for (const ColumnDefinition& column : planned_.table->columns)
            if ((column.name == name || column.name.starts_with(name + '.')) &&
                planned_.supplied.erase(column.name) != 0)
                planned_.changed.insert(column.name);
    } else if (command.kind == AlterKind::materialize_projection) {
        planned_.asks_for_projections = true;
    } else if (command.kind == AlterKind::materialize_column) {
        const ColumnDefinition* column = planned_.table->find_column(current_name(command.name, version).value_or(""));
        // Stored values stay, unless they can only have come from the expression.
        if (column == nullptr || !column->default_expression ||
            (column->default_kind != DefaultKind::materialized && planned_.supplied.contains(column->name)))
            return;
        static_cast<void>(type_of(*column->default_expression));
        if (!column->default_expression->deterministic)
            throw Error::refused("the column's expression is not deterministic");
        add_step({.columns = {column->name}, .values = {column->default_expression}, .origin = command.text});
    }
}

void ChangePlanner::add_mutation(const ParsedMutation& mutation, bool computes) {
    if (mutation.obstacle)
        throw Error(*mutation.obstacle);
    for (const AlterCommand& command : mutation.commands) {
        if (!planned_.table || (!computes && command.kind != AlterKind::clear_column))
            continue;
        flush_patches();
        try {
            if (is_in(command.partition))
                add_command(command, mutation);
        } catch (const Error& error) {
            if (error.kind != ErrorKind::usage && error.kind != ErrorKind::refused)
                throw;
            throw cannot_apply(mutation, command, error.cause);
        }
    }
    planned_.version = mutation.number;
    planned_.mutations.push_back(mutation.id());
}

void ChangePlanner::leave_pending(const ParsedMutation& mutation) const {
    if (mutation.obstacle)
        throw Error(*mutation.obstacle);
    // The server would look for the column under its old name.
    for (const AlterCommand& command : mutation.commands)
        if (command.kind == AlterKind::rename_column)
            throw Error::refused("the mutation " + command.text + " waits behind one that computes rows, on part " +
                                     part_.name.to_string(),
                                 "apply the mutations in the merge, or let a server finish them")
                .in(mutation.path);
}

PendingChanges ChangePlanner::finish() {
    flush_patches();
    return std::move(planned_);
}

} // namespace parts
