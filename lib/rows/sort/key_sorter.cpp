#include "lib/rows/sort/key_sorter.h"

#include "formats/column/row_binary.h"

#include <algorithm>

namespace parts {
namespace {

Key ascending_key(const std::vector<Column>& columns) {
    Key key;
    for (const Column& column : columns)
        key.push_back({&column});
    return key;
}

/// A position in a spilled run, which holds one chunk in memory.
struct SpilledRun {
    std::span<const Spill::Record> chunks_left;
    std::vector<Column> chunk;
    size_t row = 0;

    bool load_chunk(const Spill& spill) {
        if (chunks_left.empty())
            return false;
        Bytes bytes;
        spill.read(chunks_left.front(), bytes);
        chunks_left = chunks_left.subspan(1);
        std::ranges::for_each(chunk, &Column::clear);
        for (ByteReader in({bytes.data(), bytes.size()}); !in.at_end();)
            for (Column& column : chunk)
                read_value(in, column);
        row = 0;
        return true;
    }
};

int compare_key_rows(const std::vector<Column>& a, size_t row_a, const std::vector<Column>& b, size_t row_b) {
    for (size_t column = 0; column < a.size(); ++column)
        if (const int order = compare_rows(a[column], row_a, b[column], row_b); order != 0)
            return order;
    return 0;
}

} // namespace

KeyOrder ascending_order(const std::vector<Column>& key, size_t rows) {
    return order_by_key(ascending_key(key), rows, true);
}

KeySorter::KeySorter(const std::vector<TypePtr>& types, bool distinct, uint64_t memory_bytes, std::string scratch_file)
    : distinct_(distinct), memory_bytes_(memory_bytes), spill_(std::move(scratch_file), 0) {
    for (const TypePtr& type : types)
        pending_.emplace_back(without_low_cardinality(type));
}

void KeySorter::add(const std::vector<ColumnPtr>& key) {
    // Sorting takes this much for each row, and a buffer that grows briefly takes its size twice.
    constexpr uint64_t sorting_bytes = 32;
    uint64_t bytes = 0;
    for (size_t column = 0; column < key.size(); ++column) {
        pending_[column].append(without_low_cardinality(*key[column]));
        bytes += 2 * memory_size(pending_[column]);
    }
    if (bytes + sorting_bytes * pending_.front().size() > memory_bytes_)
        spill_pending();
}

Buffer<uint32_t> KeySorter::pending_order() const {
    KeyOrder order = ascending_order(pending_, pending_.front().size());
    if (!distinct_)
        return std::move(order.rows);
    Buffer<uint32_t> firsts;
    for (size_t i = 0; i < order.rows.size(); ++i)
        if (order.starts_group[i] != 0)
            firsts.push_back(order.rows[i]);
    return firsts;
}

void KeySorter::spill_pending() {
    constexpr size_t chunk_bytes = size_t{8} << 10U;
    const Buffer<uint32_t> order = pending_order();
    std::vector<Spill::Record>& run = runs_.emplace_back();
    Bytes chunk;
    for (size_t i = 0; i < order.size(); ++i) {
        for (const Column& column : pending_)
            write_value(column, order[i], chunk);
        if (chunk.size() >= chunk_bytes || i + 1 == order.size()) {
            run.push_back(spill_.add({chunk.data(), chunk.size()}));
            chunk.clear();
        }
    }
    std::ranges::for_each(pending_, &Column::clear);
}

void KeySorter::merge_runs(const Visitor& visit) {
    std::vector<std::unique_ptr<SpilledRun>> heap;
    for (const std::vector<Spill::Record>& chunks : runs_)
        if (auto run = std::make_unique<SpilledRun>(SpilledRun{chunks, pending_}); run->load_chunk(spill_))
            heap.push_back(std::move(run));
    const auto later = [](const auto& a, const auto& b) {
        return compare_key_rows(a->chunk, a->row, b->chunk, b->row) > 0;
    };
    std::ranges::make_heap(heap, later);
    while (!heap.empty()) {
        std::ranges::pop_heap(heap, later);
        SpilledRun& least = *heap.back();
        // Each run is distinct by itself, so a row can be repeated only at the head of another.
        if (!distinct_ || heap.size() == 1 || later(heap.front(), heap.back()))
            visit(least.chunk, least.row);
        if (++least.row < least.chunk.front().size() || least.load_chunk(spill_))
            std::ranges::push_heap(heap, later);
        else
            heap.pop_back();
    }
}

void KeySorter::drain(const Visitor& visit) {
    if (runs_.empty()) {
        for (const uint32_t row : pending_order())
            visit(pending_, row);
        return;
    }
    spill_pending();
    merge_runs(visit);
}

} // namespace parts
