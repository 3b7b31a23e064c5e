#include "formats/base/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/expr/cast.h"
#include "lib/rows/source/part_rows.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

Error change_doubt(const std::string& subject) {
    return Error::refused(subject + ", but a mutation may be about to rename or drop it",
                          "check the table on its server once system.mutations shows nothing unfinished");
}

/// The column that tells an engine whether a row adds or cancels. It has one of two values.
class SignCheck final : public RowCheck {
public:
    SignCheck(const Part& part, const ColumnDefinition& column, int8_t cancelling)
        : RowCheck(FindingKind::invalid_sign, with_row_mask(part, {{column.name, column.type}})), other_(cancelling) {}

    void add(const RowBatch& batch) override {
        const Block live = live_rows(batch.block);
        const Column& signs = *live.columns.front();
        for (const int8_t sign : signs.values<int8_t>()) {
            if (sign == 1 || sign == other_)
                continue;
            const std::string name = quote_name_if_needed(columns.front().name);
            throw Error::damaged(
                fmt::format(
                    "column {} holds {}, where the engine knows only 1 and {}: FINAL and merges lose such rows, "
                    "or fail",
                    name, signs.type->stored_signed() ? int{sign} : int{static_cast<uint8_t>(sign)}, int{other_}),
                fmt::format("insert those rows again with the right value, then run ALTER TABLE ... DELETE WHERE {} "
                            "NOT IN (1, {})",
                            name, int{other_}));
        }
    }

private:
    int8_t other_;
};

/// A server converts a column that is stored in another type as it reads it.
class ConversionCheck final : public RowCheck {
public:
    ConversionCheck(const DefinedPart& subject, const NameAndType& stored, TypePtr declared)
        : RowCheck(FindingKind::inconvertible_value, with_row_mask(subject.part, {stored})), subject_(subject),
          declared_(std::move(declared)) {}

    void add(const RowBatch& batch) override try {
        cast_column(without_nulls(without_low_cardinality(*live_rows(batch.block).columns.front())), declared_,
                    subject_.table.context);
    } catch (const Error& error) {
        const std::string name = quote_name_if_needed(columns.front().name);
        const std::string& stored = columns.front().type->name;
        const std::string subject =
            fmt::format("column {} is stored as {} and declared as {}", name, stored, declared_->name);
        if (error.kind != ErrorKind::usage)
            throw Error::refused(subject + ": " + error.cause);
        if (subject_.check_context.columns_may_change)
            throw change_doubt(subject);
        throw Error::damaged(
            subject + ", and queries that read it fail: " + error.cause,
            fmt::format("cancel that MODIFY COLUMN if it still runs, and give the column its type back: "
                        "ALTER TABLE ... MODIFY COLUMN {} {}",
                        name, stored));
    }

private:
    /// A NULL that the new type cannot hold reads as the column's default.
    static Column without_nulls(Column values) {
        if (values.type->layout != Layout::nullable)
            return values;
        Buffer<uint32_t> present;
        for (uint32_t row = 0; row < values.size(); ++row)
            if (values.data[row] == 0)
                present.push_back(row);
        return take(values.children.front(), present);
    }

    DefinedPart subject_;
    TypePtr declared_;
};

} // namespace

bool check_column_names(const DefinedPart& subject) {
    bool has_undeclared = false;
    const Part& part = subject.part;
    for (const std::string& undeclared : undeclared_columns(part, subject.table)) {
        const std::optional<size_t> position = part.columns->find(undeclared);
        const NameAndType& stored = (*part.columns)[position ? *position : enclosing_nested(part, undeclared).value()];
        has_undeclared = true;
        const std::string name = quote_name_if_needed(undeclared);
        const std::string cause = "the part stores column " + name + ", which the definition lacks";
        const std::string remedy = fmt::format("to keep its values, run ALTER TABLE ... ADD COLUMN {} {} before the "
                                               "part is merged",
                                               name, stored.type->name);
        const auto twin = std::ranges::find_if(subject.table.columns, [&](const ColumnDefinition& column) {
            return column.type->name == stored.type->name && !column.ttl && !part.columns->find(column.name);
        });
        if (subject.check_context.columns_may_change)
            subject.log.add(FindingKind::not_checked, change_doubt(cause));
        else if (twin == subject.table.columns.end())
            subject.log.add(FindingKind::harmless_fault, Error::damaged(cause, remedy));
        else
            subject.log.add(FindingKind::undeclared_column,
                            Error::damaged(fmt::format("{}, and not {} of the same type, which reads as its default. A "
                                                       "cancelled RENAME COLUMN leaves this",
                                                       cause, quote_name_if_needed(twin->name)),
                                           remedy));
    }
    return has_undeclared;
}

void add_value_checks(const DefinedPart& subject, RowChecks& checks) {
    const Part& part = subject.part;
    const TableDefinition& table = subject.table;
    for (const auto& [name, cancelling] : {std::pair(table.engine.sign, -1), std::pair(table.engine.is_deleted, 0)})
        if (const ColumnDefinition* column = table.find_column(name); column != nullptr && column->type->width == 1)
            checks.push_back(std::make_unique<SignCheck>(part, *column, cancelling));
    for (size_t i = 0; i < part.columns->size(); ++i) {
        const NameAndType& stored = (*part.columns)[i];
        const ColumnDefinition* declared = table.find_column(stored.name);
        if (declared != nullptr && !declared->obstacle && declared->type->name != stored.type->name)
            checks.push_back(std::make_unique<ConversionCheck>(subject, stored, declared->type));
    }
}

} // namespace parts
