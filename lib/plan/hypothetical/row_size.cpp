#include "lib/plan/hypothetical/row_size.h"

#include "formats/column/encodings/row_binary.h"
#include "lib/rows/part_batches.h"
#include "lib/rows/projection_rows.h"

#include <algorithm>

namespace parts {
namespace {

/// About 2 MiB of the projection's input, or 65,536 rows.
Block sample_of_rows(const TableIndexes& table, const Part& part, const ProjectionDefinition& projection) {
    PartBatches rows(part, table.definition.get(), names_of(projection.parent_columns));
    return selected_rows(projection, rows.next({.rows = 65536, .bytes = 2 << 20}).value_or(Block{}));
}

/// An aggregate whose states cannot be built here is left out.
std::vector<Column> sample_states(const ProjectionDefinition& projection, const Block& block, const KeyOrder& order) {
    Buffer<uint32_t> groups;
    const size_t group_count = number_groups(order.starts_group, groups);
    const Block in_key_order = take(block, order.rows);
    std::vector<Column> columns;
    for (const AggregateCall& call : projection.aggregates) {
        if (!call.function)
            continue;
        const auto states = call.function->create_states();
        states->resize(group_count);
        try {
            add_to_states(call, in_key_order, groups, *states);
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
            continue;
        }
        states->write(columns.emplace_back(call.function->state_type()));
    }
    return columns;
}

uint64_t compressed_size(const Column& column, const Compressor& compressor) {
    Bytes plain;
    for (size_t row = 0; row < column.size(); ++row)
        write_value(column, row, plain);
    Bytes packed;
    compressor.compress({plain.data(), plain.size()}, packed);
    return std::min(packed.size(), byte_size(column));
}

} // namespace

RowSize sample_row_size(const TableIndexes& table, const ProjectionDefinition& projection) {
    if (table.parts.empty())
        return {};
    const Part& part = *std::ranges::max_element(table.parts, {}, &Part::rows);
    const Block block = sample_of_rows(table, part, projection);
    if (block.rows == 0)
        return {};
    std::vector<ColumnPtr> values;
    Key key;
    for (const ExprPtr& column : projection_key(projection))
        key.push_back({values.emplace_back(evaluate(*column, block)).get()});
    const KeyOrder order = order_by_key(key, block.rows, true);
    Buffer<uint32_t> kept;
    for (size_t i = 0; i < block.rows; ++i)
        if (!projection.is_aggregate || order.starts_group[i] != 0)
            kept.push_back(order.rows[i]);
    std::vector<Column> columns = sample_states(projection, block, order);
    for (const ExprPtr& value : projection.values)
        columns.push_back(take(*evaluate(*value, block), kept));

    const CodecChain codec = part.read_default_codec().value_or(CodecChain::parse("LZ4"));
    const Compressor compressor = Compressor(codec, codec, nullptr).like_server();
    RowSize size;
    for (const Column& column : columns) {
        size.plain_bytes += static_cast<double>(byte_size(column)) / static_cast<double>(kept.size());
        size.stored_bytes +=
            static_cast<double>(compressed_size(column, compressor)) / static_cast<double>(kept.size());
    }
    return size;
}

} // namespace parts
