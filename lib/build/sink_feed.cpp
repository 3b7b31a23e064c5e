#include "lib/build/sink_feed.h"

#include "formats/base/invariant.h"

#include <algorithm>
#include <numeric>

namespace parts {
namespace {

Column hidden_values(const NameAndType& column, size_t rows, uint64_t first_row, int64_t block_number) {
    Column values(column.type);
    if (column.name == row_exists_column) {
        std::ranges::fill(values.extend<uint8_t>(rows), 1);
    } else if (column.name == block_number_column) {
        std::ranges::fill(values.extend<int64_t>(rows), block_number);
    } else {
        const std::span<uint64_t> offsets = values.extend<uint64_t>(rows);
        std::iota(offsets.begin(), offsets.end(), first_row);
    }
    return values;
}

/// A stored member of the same Nested, whose sizes a missing one shares.
const NameAndType* stored_sibling(const NameAndType& column, const ColumnList& stored) {
    const size_t dot = column.name.find('.');
    const auto found = std::ranges::find_if(stored, [&](const NameAndType& other) {
        return other.type->id == TypeId::Array && other.name.starts_with(column.name.substr(0, dot + 1));
    });
    return dot == std::string::npos || column.type->id != TypeId::Array || found == stored.end() ? nullptr : &*found;
}

} // namespace

SinkFeed::SinkFeed(std::unique_ptr<PartSink> sink, const TableDefinition& table, const ColumnList& stored,
                   int64_t block_number)
    : sink_(std::move(sink)), block_number_(block_number) {
    for (const NameAndType& column : sink_->columns())
        provide(column, table, stored, 0);
}

void SinkFeed::provide(const NameAndType& column, const TableDefinition& table, const ColumnList& stored,
                       size_t depth) {
    if (std::ranges::count(inputs_, column.name) + std::ranges::count(unstored_, column.name, &Unstored::name) != 0)
        return;
    if (stored.find(column.name))
        return inputs_.push_back(column.name);
    if (depth > table.columns.size())
        throw Error::refused("the defaults of the missing columns refer to each other in a circle");
    Unstored missing{column.name};
    const ColumnDefinition* declared = table.find_column(column.name);
    if (declared == nullptr) {
        missing.compute = [column, number = block_number_](const Block& rows, uint64_t first_row) {
            return hidden_values(column, rows.rows, first_row, number);
        };
    } else if (const ExprPtr& fill = declared->default_expression) {
        for (const NameAndType& input : required_columns(*fill))
            provide(input, table, stored, depth + 1);
        missing.compute = [fill](const Block& rows, uint64_t) { return *evaluate(*fill, rows); };
    } else {
        const NameAndType* sibling = table.settings.share_nested_offsets ? stored_sibling(column, stored) : nullptr;
        if (sibling != nullptr)
            provide(*sibling, table, stored, depth + 1);
        missing.compute = [column, like = sibling != nullptr ? sibling->name : ""](const Block& rows, uint64_t) {
            Column values(column.type);
            if (!like.empty())
                values.offsets = rows.find(like)->offsets;
            (like.empty() ? values : values.children[0])
                .append_defaults(like.empty() ? rows.rows : values.offsets.back());
            return values;
        };
    }
    unstored_.push_back(std::move(missing));
}

void SinkFeed::add(const Block& rows, std::span<const uint32_t> granule_starts) {
    if (rows.rows == 0)
        return;
    Block own{.rows = rows.rows};
    for (const std::string& name : inputs_) {
        ColumnPtr column = rows.find(name);
        assert_invariant(column && column->size() == rows.rows, "a sink gets all rows of each of its inputs");
        own.add(name, std::move(column));
    }
    for (const Unstored& column : unstored_)
        own.add(column.name, column.compute(own, position_));
    position_ += rows.rows;
    sink_->add(own, granule_starts);
}

} // namespace parts
