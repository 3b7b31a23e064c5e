#include "lib/rows/source/part_rows.h"

#include "formats/base/quoting.h"
#include "formats/part/column_reader.h"
#include "formats/part/shown_settings.h"
#include "lib/expr/cast.h"
#include "lib/expr/lossless.h"
#include "lib/rows/source/changed_cursor.h"

#include <algorithm>
#include <fmt/core.h>
#include <numeric>

namespace parts {
namespace {

using CursorPtr = std::unique_ptr<ColumnCursor>;

class StoredCursor final : public ColumnCursor {
public:
    StoredCursor(const Part& part, size_t column)
        : ColumnCursor((*part.columns)[column].type), reader_(ColumnReader::open(part, column)) {}

    void read(size_t rows, Column& out) override { reader_->read(rows, out); }
    std::optional<FlatStreams> flat_streams() override { return reader_->flat_streams(); }
    void seek(size_t granule) override { reader_->seek(granule); }
    void verify_end() override { reader_->verify_end(); }

private:
    std::unique_ptr<ColumnReader> reader_;
};

/// A column computed from others, or from none.
class DerivedCursor final : public ColumnCursor {
public:
    struct Input {
        std::string name;
        CursorPtr cursor;
    };
    /// Appends a row for each of the block's. The second argument is the position of the first in the part.
    using Derive = std::function<void(const Block&, uint64_t, Column&)>;

    DerivedCursor(const Part& part, TypePtr type, std::vector<Input> inputs, Derive derive)
        : ColumnCursor(std::move(type)), part_(part), inputs_(std::move(inputs)), derive_(std::move(derive)) {}

    void read(size_t rows, Column& out) override {
        Block block{.rows = rows};
        for (const Input& input : inputs_) {
            Column values(input.cursor->type());
            input.cursor->read(rows, values);
            block.add(input.name, std::move(values));
        }
        try {
            derive_(block, position_, out);
        } catch (const Error& error) {
            const auto derive_again = [&](const Block& some) {
                Column ignored(type());
                derive_(some, position_, ignored);
            };
            throw with_failing_row(error, block, derive_again, [&](size_t row) { return position_ + row; }, {})
                .in(part_.directory);
        }
        position_ += rows;
    }
    void seek(size_t granule) override {
        for (const Input& input : inputs_)
            input.cursor->seek(granule);
        position_ = part_.granule_starts[granule];
    }
    void verify_end() override {
        for (const Input& input : inputs_)
            input.cursor->verify_end();
    }

private:
    const Part& part_;
    std::vector<Input> inputs_;
    Derive derive_;
    uint64_t position_ = 0;
};

/// Appends arrays of default items, as long as those of `sibling`.
void append_like_sibling(const Column& sibling, Column& out) {
    const uint64_t start = out.offsets.back();
    for (size_t row = 1; row < sibling.offsets.size(); ++row)
        out.offsets.push_back(start + sibling.offsets[row]);
    out.children[0].append_defaults(sibling.offsets.back());
}

/// Where a column is Nullable no more, its NULLs read as its default.
ExprPtr without_nulls(const ExprPtr& values, const ColumnDefinition& column, const ExprContext& context) {
    const ExprPtr& fill = column.default_expression;
    if (!is_nullable(*values->type) || is_nullable(*column.type) || !fill || fill->kind != ExprKind::constant)
        return values;
    return call_expr("ifNull", {values, cast_expr(fill, values->type, context)}, scope_of({}, context));
}

class CursorOpener {
public:
    CursorOpener(const Part& part, const TableDefinition* table) : part_(part), table_(table) {
        if (part.pending && part.pending->obstacle)
            throw Error(*part.pending->obstacle);
    }

    CursorPtr open(const std::string& name) {
        if (++opened_ > max_cursors)
            throw Error::refused("the defaults of the missing columns refer to each other in a circle or too often")
                .in(part_.directory);
        const ColumnDefinition* column = declared(name);
        if (column != nullptr && column->obstacle)
            throw Error(*column->obstacle);
        if (column == nullptr && table_ != nullptr && table_->aliases.contains(name))
            return open_expression(table_->aliases.at(name));
        const bool is_supplied = supplies_column(part_, name);
        if (column == nullptr && !hidden_column_type(name) && (table_ != nullptr || !is_supplied))
            throw Error::usage(fmt::format("there is no column {}", quote_name_if_needed(name))).in(part_.directory);
        if (!is_supplied)
            return column != nullptr && column->default_expression ? open_expression(column->default_expression)
                                                                   : open_unchanged(name, false);
        if (const std::optional<size_t> whole = enclosing_nested(part_, name); whole && !stored_position(part_, name))
            return open_member(*whole, name, column);
        if (!is_changed(part_, name))
            return open_unchanged(name, true);
        // The steps were planned under the definition that the part was loaded with.
        const CursorOpener planned(part_, part_.pending->table.get());
        const auto open_input = [&](const std::string& input, bool stored) {
            return planned.open_unchanged(input, stored);
        };
        return open_changed(part_, name, open_input(name, part_.pending->stored.contains(name))->type(), open_input);
    }

private:
    static constexpr size_t max_cursors = 1000;

    [[nodiscard]] const ColumnDefinition* declared(const std::string& name) const {
        return table_ == nullptr ? nullptr : table_->find_column(name);
    }

    [[nodiscard]] CursorPtr open_unchanged(const std::string& name, bool stored) const {
        const ColumnDefinition* column = declared(name);
        if (column != nullptr && column->obstacle)
            throw Error(*column->obstacle);
        if (const std::optional<size_t> position = stored ? stored_position(part_, name) : std::nullopt)
            return column != nullptr ? open_as(*position, *column) : open_stored(*position);
        return column != nullptr ? open_blank(*column) : open_hidden(name, hidden_column_type(name));
    }

    [[nodiscard]] CursorPtr open_stored(size_t column) const {
        if (const Error* refusal = part_.columns->refusal(column))
            throw refusal->in(part_.directory);
        return std::make_unique<StoredCursor>(part_, column);
    }

    /// Derives from one stored column, or from none.
    [[nodiscard]] CursorPtr derived(TypePtr type, std::optional<size_t> input, DerivedCursor::Derive derive) const {
        std::vector<DerivedCursor::Input> inputs;
        if (input)
            inputs.push_back({(*part_.columns)[*input].name, open_stored(*input)});
        return std::make_unique<DerivedCursor>(part_, std::move(type), std::move(inputs), std::move(derive));
    }

    [[nodiscard]] CursorPtr open_as(size_t position, const ColumnDefinition& column) const {
        const NameAndType& stored = (*part_.columns)[position];
        if (stored.type->name == column.type->name)
            return open_stored(position);
        return open_converted(position, column_expr(stored.name, stored.type), column);
    }

    /// `values` reads the stored column at `position`.
    [[nodiscard]] CursorPtr open_converted(size_t position, const ExprPtr& values,
                                           const ColumnDefinition& column) const {
        const TableDefinition& table = *table_;
        const ExprPtr filled = without_nulls(values, column, table.context);
        return derived(column.type, position, [values, filled, &table](const Block& block, uint64_t, Column& out) {
            const auto refusal = [&](const std::string& cause) {
                return Error::refused(fmt::format("column {} is stored as {} and declared as {}: {}",
                                                  quote_name_if_needed(block.names[0]), values->type->name,
                                                  out.type->name, cause));
            };
            Column converted;
            try {
                converted = cast_column(*evaluate(*filled, block), out.type, table.context);
            } catch (const Error& error) {
                throw refusal(error.cause);
            }
            if (!table.is_confirmed && !keeps_values(*evaluate(*values, block), converted, table.context))
                throw Error::refused(refusal("that changes its values").cause, std::string(compare_schema_remedy));
            out.append(converted);
        });
    }

    /// A part that was written with flatten_nested = 0 may be attached to a table that was made with it on.
    [[nodiscard]] CursorPtr open_member(size_t whole, const std::string& name, const ColumnDefinition* column) const {
        const NameAndType& nested = (*part_.columns)[whole];
        if (column == nullptr || part_.pending)
            throw Error::refused(fmt::format("{} is stored only within the Nested column {}",
                                             quote_name_if_needed(name), quote_name_if_needed(nested.name)))
                .in(part_.directory);
        return open_converted(whole, bind_expression(*make_identifier(name), scope_of({nested}, table_->context)),
                              *column);
    }

    CursorPtr open_expression(const ExprPtr& expression) {
        const TypePtr& type = type_of(*expression);
        std::vector<DerivedCursor::Input> inputs;
        for (const NameAndType& input : required_columns(*expression))
            inputs.push_back({input.name, open(input.name)});
        return std::make_unique<DerivedCursor>(
            part_, type, std::move(inputs),
            [expression](const Block& block, uint64_t, Column& out) { out.append(*evaluate(*expression, block)); });
    }

    /// A stored Array column whose sizes a missing member of the same Nested shares.
    [[nodiscard]] std::optional<size_t> find_sibling(const ColumnDefinition& column) const {
        const size_t dot = column.name.find('.');
        if (dot == std::string::npos || column.type->id != TypeId::Array ||
            !shows_shared_nested_sizes(part_).value_or(table_->settings.share_nested_offsets))
            return std::nullopt;
        const std::string_view prefix = std::string_view(column.name).substr(0, dot + 1);
        for (size_t i = 0; i < part_.columns->size(); ++i) {
            const auto& [name, type] = (*part_.columns)[i];
            if (name.starts_with(prefix) && type->id == TypeId::Array && stored_position(part_, name))
                return i;
        }
        return std::nullopt;
    }

    [[nodiscard]] CursorPtr open_blank(const ColumnDefinition& column) const {
        return derived(column.type, find_sibling(column), [](const Block& block, uint64_t, Column& out) {
            if (block.columns.empty())
                out.append_defaults(block.rows);
            else
                append_like_sibling(*block.columns[0], out);
        });
    }

    [[nodiscard]] CursorPtr open_hidden(std::string_view name, const TypePtr& type) const {
        if (name == row_exists_column) {
            return derived(type, {}, [](const Block& block, uint64_t, Column& out) {
                std::ranges::fill(out.extend<uint8_t>(block.rows), 1);
            });
        }
        const auto constant = [&](uint64_t number) {
            return derived(type, {}, [number](const Block& block, uint64_t, Column& out) {
                std::ranges::fill(out.extend<uint64_t>(block.rows), number);
            });
        };
        if (name == block_number_column)
            return constant(static_cast<uint64_t>(part_.name.min_block));
        if (name == merged_source_column)
            return constant(part_.name.level == 0 ? 0 : city_hash64(part_.name.to_string()) | 1);
        return derived(type, {}, [](const Block& block, uint64_t first, Column& out) {
            const std::span<uint64_t> offsets = out.extend<uint64_t>(block.rows);
            std::iota(offsets.begin(), offsets.end(), first);
        });
    }

    const Part& part_;
    const TableDefinition* table_;
    size_t opened_ = 0;
};

} // namespace

std::unique_ptr<ColumnCursor> ColumnCursor::open(const Part& part, const TableDefinition* table,
                                                 const std::string& name) {
    return CursorOpener(part, table).open(name);
}

PartRows::PartRows(const Part& part, const TableDefinition* table, const std::vector<std::string>& names,
                   DeletedRows deleted)
    : part_(part), room_(names.size()) {
    for (const std::string& name : names) {
        cursors_.push_back(ColumnCursor::open(part, table, name));
        columns_.push_back({name, cursors_.back()->type()});
    }
    if (deleted == DeletedRows::drop && has_row_mask(part)) {
        row_exists_ = ColumnCursor::open(part, nullptr, std::string(row_exists_column));
        if (row_exists_->type()->id != TypeId::UInt8)
            throw Error::damaged("_row_exists is not of type UInt8").in(part.path_of("columns.txt"));
    }
}

uint64_t PartRows::rows_left() const {
    return part_.rows - position_;
}

Block PartRows::read(size_t rows) {
    Block block{.rows = std::min<uint64_t>(rows, rows_left())};
    block.names.reserve(cursors_.size());
    block.columns.reserve(cursors_.size());
    for (size_t i = 0; i < cursors_.size(); ++i) {
        Column values(columns_[i].type);
        room_[i].reserve(values, block.rows);
        if (block.rows != 0)
            cursors_[i]->read(block.rows, values);
        if (block.rows != rows_left())
            room_[i].measure(values, block.rows);
        block.add(columns_[i].name, std::move(values));
    }
    position_ += block.rows;
    if (!row_exists_ || block.rows == 0)
        return block;
    Column mask(row_exists_->type());
    row_exists_->read(block.rows, mask);
    return filter_rows(block, mask.values<uint8_t>());
}

void PartRows::seek(size_t granule) {
    for (const auto& cursor : cursors_)
        cursor->seek(granule);
    if (row_exists_)
        row_exists_->seek(granule);
    position_ = part_.granule_starts[granule];
}

void PartRows::verify_end() {
    for (const auto& cursor : cursors_)
        cursor->verify_end();
    if (row_exists_)
        row_exists_->verify_end();
}

std::vector<std::string> names_of(const std::vector<NameAndType>& columns) {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const NameAndType& column : columns)
        names.push_back(column.name);
    return names;
}

Block filter_rows(const Block& block, std::span<const uint8_t> keep) {
    Buffer<uint32_t> rows(keep.size());
    size_t kept = 0;
    for (size_t row = 0; row < keep.size(); ++row) {
        rows[kept] = static_cast<uint32_t>(row);
        kept += keep[row] != 0 ? 1 : 0;
    }
    if (kept == block.rows)
        return block;
    Block filtered{.rows = kept};
    for (size_t i = 0; i < block.columns.size(); ++i)
        filtered.add(block.names[i], take(*block.columns[i], {rows.data(), kept}));
    return filtered;
}

} // namespace parts
