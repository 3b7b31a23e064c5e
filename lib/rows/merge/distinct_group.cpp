#include "lib/rows/merge/distinct_group.h"

#include "formats/base/memory.h"
#include "lib/rows/combine/duplicates.h"
#include "lib/rows/sort/spilled_block.h"

#include <numeric>

namespace parts {
namespace {

constexpr size_t waiting_bytes_in_memory = 1 << 20;

/// The two sorters work at once, beside the merge.
uint64_t distinct_sorting_bytes() {
    return memory_budget().working_bytes() / 4;
}

} // namespace

DistinctGroup::DistinctGroup(const TableDefinition& table, const std::vector<std::string>& columns,
                             std::string scratch_file)
    : table_(table), columns_(columns), scratch_file_(std::move(scratch_file)),
      spill_(scratch_file_ + ".windows", waiting_bytes_in_memory) {}

void DistinctGroup::add(const Window& window) {
    Bytes saved;
    save_order(window, saved);
    const Spill::Record order = spill_.add(view(saved));
    write_spilled(window.merging, saved);
    waiting_.push_back({order, spill_.add(view(saved)), window.plain_bytes, window.is_last});
    no_rows_ = take(window.merging, {});

    Block values = compared_values(table_, window.merging, columns_);
    if (!by_value_) {
        SortKey key;
        while (key.size() < values.columns.size())
            key.push_back({key.size()});
        by_value_.emplace(SortOptions{.key = std::move(key),
                                      .memory_bytes = distinct_sorting_bytes(),
                                      .scratch_file = scratch_file_ + ".values",
                                      .reduce = first_of_each_group});
    }
    Column numbers(simple_type(TypeId::UInt64));
    const std::span<uint64_t> added = numbers.extend<uint64_t>(window.rows);
    std::iota(added.begin(), added.end(), added_rows_);
    added_rows_ += window.rows;
    values.add("", std::move(numbers));
    by_value_->add(std::move(values));
}

void DistinctGroup::find_first_rows() {
    by_number_.emplace(SortOptions{
        .key = {{0}}, .memory_bytes = distinct_sorting_bytes(), .scratch_file = scratch_file_ + ".numbers"});
    while (const std::optional<Block> firsts = by_value_->next())
        by_number_->add({.rows = firsts->rows, .names = {""}, .columns = {firsts->columns.back()}});
    by_value_.reset();
}

std::unique_ptr<Window> DistinctGroup::next(Buffer<uint8_t>& keep) {
    if (next_piece_ == waiting_.size())
        return nullptr;
    if (!by_number_)
        find_first_rows();
    const Waiting& piece = waiting_[next_piece_++];
    auto window = std::make_unique<Window>(Window{.is_last = piece.is_last, .plain_bytes = piece.plain_bytes});
    Bytes saved;
    spill_.read(piece.order, saved);
    load_order(view(saved), *window);
    spill_.read(piece.rows, saved);
    window->merging = read_spilled(saved, no_rows_);

    keep.clear();
    keep.append_zeros(window->rows);
    const uint64_t first = std::exchange(next_row_, next_row_ + window->rows);
    for (;; unused_numbers_ = unused_numbers_.subspan(1)) {
        if (unused_numbers_.empty()) {
            std::optional<Block> more = by_number_->next();
            if (!more)
                return window;
            numbers_ = std::move(*more);
            unused_numbers_ = numbers_.columns[0]->values<uint64_t>();
        }
        if (unused_numbers_.front() >= next_row_)
            return window;
        keep[unused_numbers_.front() - first] = 1;
    }
}

} // namespace parts
