#include "lib/rewrite/conversion.h"

#include "formats/base/quoting.h"
#include "lib/expr/cast.h"
#include "lib/expr/lossless.h"
#include "lib/expr/operand.h"
#include "lib/expr/value_text.h"
#include "lib/expr/zone_use.h"
#include "lib/install/current_sources.h"
#include "lib/rows/row_hashes.h"
#include "lib/sql/parser.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// Keeps an input apart from the target's column of the same name. No column's name holds this byte.
std::string input_name(const std::string& column) {
    return '\0' + column;
}

bool reads_ephemeral(const TableDefinition& table, const std::string& name, size_t depth = 0) {
    const auto clause = std::ranges::find(table.syntax.columns, name, &ColumnClause::name);
    if (clause == table.syntax.columns.end() || !clause->default_expression || depth > table.syntax.columns.size())
        return false;
    return std::ranges::any_of(identifiers_in(*clause->default_expression), [&](const std::string& read) {
        return table.ephemerals.contains(read) ||
               (table.aliases.contains(read) && reads_ephemeral(table, read, depth + 1));
    });
}

/// Whether computing it again gives what an INSERT of the original rows would have.
bool is_reproducible(const TableDefinition& table, const ColumnDefinition& column) {
    const Expr& value = *column.default_expression;
    return value.kind != ExprKind::opaque && value.deterministic && !reads_ephemeral(table, column.name);
}

ExprPtr default_of(const ColumnDefinition& column) {
    return column.default_expression ? column.default_expression : constant_expr(default_values(column.type, 1));
}

bool is_set(const std::vector<Setting>& settings, std::string_view name) {
    bool flag = false;
    for (const Setting& setting : settings)
        if (setting.name == name)
            read_setting(setting, flag);
    return flag;
}

void require_no_column_lost(const TableDefinition& source, const TableDefinition& target,
                            const RewriteOptions& options) {
    std::vector<std::string> assigned_from;
    for (const NamedSql& assignment : options.assignments)
        std::ranges::move(identifiers_in(*parse_expression(assignment.sql)), std::back_inserter(assigned_from));
    std::vector<std::string> lost;
    for (const ColumnDefinition& column : source.columns)
        if (target.find_column(column.name) == nullptr && !options.drops(column.name) &&
            std::ranges::count(assigned_from, column.name) == 0)
            lost.push_back(column.name);
    if (!lost.empty())
        throw Error::refused("the new table does not store " + join_first(lost) + ", so those values would be lost",
                             "rename a column with --set NEW=OLD; to lose the values, add " + flags_to_drop(lost));
}

void require_as_stored(const std::string& column, const Column& stored, const Column& computed,
                       const ExprContext& context) {
    const auto texts = [&](const Column& values) {
        return cast_column(values, nullable_type(simple_type(TypeId::String)), context);
    };
    if (stored.type->name == computed.type->name
            ? std::ranges::equal(hash_values(stored), hash_values(computed))
            : std::ranges::equal(hash_values(texts(stored)), hash_values(texts(computed))))
        return;
    const std::string name = quote_name_if_needed(column);
    throw Error::refused("the MATERIALIZED expression of " + name + " gives other values than the old table stores",
                         "keep those with --set " + shell_quote(name + '=' + name) + "; to lose them, add " +
                             flags_to_drop({column}));
}

void require_same_values(const std::string& column, const Column& from, const Column& to, const ExprContext& context) {
    if (keeps_values(from, to, context))
        return;
    size_t row = 0;
    while (row + 1 < from.size() && keeps_values(slice(from, row, row + 1), slice(to, row, row + 1), context))
        ++row;
    const auto text = [&](const Column& values) { return format_value(values, row, TextStyle::quoted, context); };
    const std::string name = quote_name_if_needed(column);
    throw Error::refused(
        fmt::format("column {} cannot hold {} as {}, which makes it {}", name, text(from), to.type->name, text(to)),
        "choose a wider type; if the change is meant, add --set " + shell_quote(name + '=' + name));
}

} // namespace

Conversion::Conversion(const TableDefinition& source, const TableDefinition& target, const RewriteOptions& options,
                       std::vector<std::string>& notices)
    : target_(target) {
    const std::vector<NamedSql>& assigned = options.assignments;
    for (const NamedSql& assignment : assigned)
        if (target.find_column(assignment.name) == nullptr)
            throw Error::usage("the new table stores no column " + quote_name_if_needed(assignment.name));
    const bool keeps_materialized = is_set(options.query_settings, "insert_allow_materialized_columns");
    std::vector<std::string> filled;
    for (const ColumnDefinition& column : target.columns) {
        if (column.obstacle)
            throw Error(*column.obstacle);
        const std::string shown = quote_name_if_needed(column.name);
        const bool is_stored = source.find_column(column.name) != nullptr;
        const bool is_computed = column.default_kind == DefaultKind::materialized && !keeps_materialized;
        if (const auto given = std::ranges::find(assigned, column.name, &NamedSql::name); given != assigned.end()) {
            inputs_.push_back({input_name(column.name), given->sql});
        } else if ((!is_stored && !source.aliases.contains(column.name)) || options.drops(column.name)) {
            if (!column.default_expression)
                filled.push_back(shown);
        } else if (!is_computed || !is_reproducible(target, column)) {
            inputs_.push_back({input_name(column.name), quote(column.name, '`')});
            copied_.push_back(column.name);
            if (is_computed)
                notices.push_back("MATERIALIZED column " + shown + " keeps its values, which cannot be computed again");
        } else if (is_stored) {
            inputs_.push_back({input_name(column.name), quote(column.name, '`')});
            recomputed_.push_back(column.name);
        }
    }
    if (inputs_.empty())
        throw Error::usage("the new table has none of the old one's columns", "check that it is the right definition");
    require_no_column_lost(source, target, options);
    if (!filled.empty())
        notices.push_back("filled with their types' defaults, as they get no values from the old table: " +
                          join(filled));
}

void Conversion::bind(const std::vector<NameAndType>& inputs) {
    std::vector<std::string> path;
    for (const ColumnDefinition& column : target_.columns)
        add_step(column, inputs, path);
    for (const ConstraintClause& constraint : target_.syntax.constraints) {
        if (constraint.assumed)
            continue;
        constraints_.push_back({constraint.name, bind_expression(*constraint.expression, target_.scope())});
        type_of(*constraints_.back().value);
    }
}

ExprPtr Conversion::converted(const NameAndType& input, const ColumnDefinition& column) const {
    ExprPtr value = column_expr(input.name, input.type);
    const TypePtr plain = without_low_cardinality(column.type);
    // As with insert_null_as_default, which is on by default.
    if (is_nullable(*input.type) && !is_nullable(*plain) && can_be_nullable(*plain) && plain->id != TypeId::Tuple)
        value = call_expr("ifNull",
                          {cast_expr(value, nullable_type(plain), target_.context),
                           cast_expr(default_of(column), plain, target_.context)},
                          target_.scope());
    return cast_expr(value, column.type, target_.context);
}

void Conversion::add_step(const ColumnDefinition& column, const std::vector<NameAndType>& inputs,
                          std::vector<std::string>& path) {
    if (std::ranges::count(steps_, column.name, &Step::name) != 0)
        return;
    if (std::ranges::count(path, column.name) != 0)
        throw Error::usage("the defaults of these columns refer to each other in a circle: " + join(path));
    ExprPtr value;
    try {
        const auto input = std::ranges::find(inputs, input_name(column.name), &NameAndType::name);
        if (input != inputs.end() && std::ranges::count(recomputed_, column.name) == 0)
            type_of(*(value = converted(*input, column)));
        else
            type_of(*(value = default_of(column)));
    } catch (Error& error) {
        error.cause = "column " + quote_name_if_needed(column.name) + ": " + error.cause;
        throw;
    }
    path.push_back(column.name);
    for (const NameAndType& read : required_columns(*value))
        if (const ColumnDefinition* other = target_.find_column(read.name))
            add_step(*other, inputs, path);
    path.pop_back();
    computes_ = computes_ || value->kind != ExprKind::column;
    steps_.push_back({column.name, std::move(value)});
}

ZoneUses Conversion::zone_uses(const BoundScan& scan) const {
    std::map<std::string, ExprPtr> known;
    for (size_t i = 0; i < scan.values().size(); ++i)
        known[scan.columns()[i].name] = scan.values()[i];
    const auto over_source = [&](const ExprPtr& value) {
        return with_inputs(value, [&](const std::string& name) { return known[name]; }, target_.context);
    };
    ZoneUses uses;
    uses.add({"the condition", scan.condition()});
    for (const auto& [name, value] : steps_) {
        known[name] = over_source(value);
        uses.add({"column " + quote_name_if_needed(name), known[name]});
    }
    ZoneUses of_parts;
    of_parts.add_merging(target_);
    of_parts.add_partition_key(target_);
    of_parts.add_part_in_its_partition(target_);
    for (const auto& [name, test] : constraints_)
        of_parts.add({"constraint " + quote_name_if_needed(name), test});
    for (const ZoneUses::Use& use : of_parts.all())
        uses.add({use.what + " of the new table", over_source(use.value)});
    return uses;
}

Block Conversion::convert(Block input) const {
    for (const auto& [name, value] : steps_) {
        try {
            input.add(name, evaluate(*value, input));
        } catch (const Error& error) {
            throw Error::refused(fmt::format("column {} cannot be made: {}", quote_name_if_needed(name), error.cause),
                                 "leave such rows out, or give the column an expression that takes every value");
        }
    }
    for (const std::string& name : copied_)
        require_same_values(name, *input.find(input_name(name)), *input.find(name), target_.context);
    for (const std::string& name : recomputed_)
        require_as_stored(name, *input.find(input_name(name)), *input.find(name), target_.context);
    for (const auto& [name, test] : constraints_)
        if (std::ranges::count(true_rows(*evaluate(*test, input)), 0) != 0)
            throw Error::refused("a row breaks the new table's constraint " + quote_name_if_needed(name),
                                 "leave such rows out, or drop the constraint");
    Block rows;
    for (const ColumnDefinition& column : target_.columns)
        rows.add(column.name, input.find(column.name));
    return rows;
}

} // namespace parts
