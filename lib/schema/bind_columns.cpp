#include "formats/base/quoting.h"
#include "lib/schema/binding.h"

#include <fmt/core.h>

namespace parts {
namespace {

constexpr size_t max_column_reference_depth = 100;
constexpr size_t max_alias_text_bytes = 1 << 20;

bool is_stored_kind(DefaultKind kind) {
    return kind != DefaultKind::alias && kind != DefaultKind::ephemeral;
}

/// Columns may refer to later ones, and a column without a type takes its expression's, so each is bound on demand.
class ColumnBinder {
public:
    explicit ColumnBinder(TableDefinition& table)
        : table_(table), scope_{[this](const std::string& name) { return find(name); }, table.context, true} {
        for (const ColumnClause& clause : table.syntax.columns)
            declare(clause);
    }

    void bind_all() {
        for (Entry& entry : entries_)
            settle(entry);
        for (Entry& entry : entries_) {
            const ColumnClause& clause = *entry.clause;
            if (is_stored_kind(clause.default_kind) && clause.default_expression)
                entry.column.default_expression = bind_value(entry);
            if (clause.ttl)
                entry.column.ttl = bind_leniently(*clause.ttl, scope_);
        }
        for (Entry& entry : entries_) {
            if (is_stored_kind(entry.column.default_kind))
                add_column(table_, std::move(entry.column));
            else if (entry.column.default_kind == DefaultKind::alias)
                table_.aliases[entry.column.name] = entry.reference;
            else
                table_.ephemerals[entry.column.name] = entry.reference;
        }
    }

private:
    struct Entry {
        const ColumnClause* clause = nullptr;
        ColumnDefinition column;
        ExprPtr reference; ///< What the name stands for in an expression.
        bool settling = false;
    };

    void declare(const ColumnClause& clause) {
        ColumnDefinition column{.name = clause.name};
        try {
            if (!clause.type.empty())
                column.type = parse_type(clause.type);
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw Error::usage(fmt::format("column {}: {}", quote_name_if_needed(clause.name), error.cause));
            column = column_of_unknown_type(clause.name, clause.type, error);
        }
        if (column.type && !column.obstacle && clause.nullable.value_or(false) && !is_nullable(*column.type))
            column.type = nullable_type(column.type);
        if (!column.type || column.obstacle || !is_flattened(*column.type)) {
            add_entry(clause, std::move(column));
            return;
        }
        const Type& row = *column.type->inner();
        for (size_t i = 0; i < row.child_names.size(); ++i)
            add_entry(clause, {clause.name + "." + row.child_names[i], array_type(row.children[i])});
    }

    [[nodiscard]] bool is_flattened(const Type& type) const {
        return type.name.starts_with("Nested(") && table_.settings.flatten_nested;
    }

    void add_entry(const ColumnClause& clause, ColumnDefinition column) {
        if (!positions_.emplace(column.name, entries_.size()).second)
            throw Error::usage(fmt::format("column {} is declared twice", quote_name_if_needed(column.name)));
        column.default_kind = clause.default_kind;
        if (!clause.codec.empty())
            column.codec = CodecChain::parse(clause.codec);
        column.settings.apply(clause.settings);
        entries_.push_back({&clause, std::move(column)});
    }

    ExprPtr find(const std::string& name) {
        if (const auto found = positions_.find(name); found != positions_.end())
            return settle(entries_[found->second]);
        const TypePtr hidden = hidden_column_type(name);
        return hidden ? column_expr(name, hidden) : nullptr;
    }

    ExprPtr bind_value(const Entry& entry) {
        const ColumnDefinition& column = entry.column;
        if (column.obstacle)
            return reference_to(column);
        if (entry.clause->default_expression)
            return bind_leniently(*entry.clause->default_expression, scope_, column.type);
        if (!column.type)
            throw Error::usage(fmt::format("column {} has no type", quote_name_if_needed(column.name)));
        Column value(column.type);
        value.append_defaults(1);
        return constant_expr(std::move(value));
    }

    ExprPtr settle(Entry& entry) {
        if (entry.reference)
            return entry.reference;
        ColumnDefinition& column = entry.column;
        const bool stored = is_stored_kind(column.default_kind);
        if (stored && column.type)
            return entry.reference = reference_to(column);
        if (entry.settling || depth_ >= max_column_reference_depth)
            return opaque_expr(column.name, "the columns' expressions refer to each other in a circle or too deeply");

        entry.settling = true;
        ++depth_;
        ExprPtr value = bind_value(entry);
        --depth_;
        if (value->name.size() > max_alias_text_bytes)
            value = opaque_expr(column.name, "an expression is too large once its aliases are expanded");
        if (!stored)
            return entry.reference = value;
        infer_type(column, *value);
        return entry.reference = reference_to(column);
    }

    static void infer_type(ColumnDefinition& column, const Expr& value) {
        try {
            column.type = type_of(value);
        } catch (const Error& error) {
            column = column_of_unknown_type(column.name, "Nothing", error);
        }
    }

    TableDefinition& table_;
    Scope scope_;
    std::vector<Entry> entries_;
    std::unordered_map<std::string, size_t> positions_;
    size_t depth_ = 0;
};

} // namespace

void bind_columns(TableDefinition& table) {
    ColumnBinder(table).bind_all();
    if (table.columns.empty())
        throw Error::usage("the definition lists no stored columns", "give the output of SHOW CREATE TABLE");
}

} // namespace parts
