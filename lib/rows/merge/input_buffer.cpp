#include "lib/rows/merge/input_buffer.h"

#include <algorithm>

namespace parts {

namespace {

/// Smaller chunks are not worth waking a thread for.
constexpr uint64_t min_early_chunk_bytes = 64 << 10;

} // namespace

void InputBuffer::read_next() {
    do
        next_ = input_->next(chunk_);
    while (next_ && next_->block.rows == 0);
}

BatchLimits InputBuffer::load() {
    if (reading_)
        reading_->wait();
    else
        read_next();
    reading_.reset();
    std::optional<MergeInput::Chunk> read = std::exchange(next_, std::nullopt);
    if (!read) {
        has_ended_ = true;
        last_.reset();
        return {0, 0};
    }
    const size_t rows = read->block.rows;
    const uint64_t bytes = memory_size(read->block);
    if (bytes >= min_early_chunk_bytes && bytes <= 2 * chunk_.bytes && SideTask::is_welcome())
        reading_.emplace([this] { read_next(); });
    const double weight = static_cast<double>(bytes) + read->other_bytes;
    Key key = key_of(read->block, key_);
    if (last_ && last_key().compare({&key, 0}) > 0)
        throw input_->unsorted();
    last_ = chunks_.emplace_back(new Chunk{std::move(read->block), std::move(key), weight / static_cast<double>(rows),
                                           read->plain_bytes / static_cast<double>(rows)});
    rows_ += rows;
    return {rows, static_cast<uint64_t>(weight)};
}

RowKey InputBuffer::key_at(size_t row) const {
    auto chunk = chunks_.begin();
    for (row += skipped_; row >= (*chunk)->block.rows; ++chunk)
        row -= (*chunk)->block.rows;
    return {&(*chunk)->key, row};
}

size_t InputBuffer::count_before(RowKey bound, bool with_equal) const {
    size_t count = 0;
    size_t low = skipped_;
    for (const auto& chunk : chunks_) {
        const auto is_before = [&](size_t row) {
            return RowKey{&chunk->key, row}.compare(bound) < (with_equal ? 1 : 0);
        };
        const size_t first = std::exchange(low, 0);
        if (!is_before(first))
            break;
        size_t high = chunk->block.rows - 1;
        if (is_before(high)) {
            count += chunk->block.rows - first;
            continue;
        }
        for (size_t before = first; high - before > 1;) {
            const size_t middle = before + (high - before) / 2;
            (is_before(middle) ? before : high) = middle;
        }
        return count + high - first;
    }
    return count;
}

double InputBuffer::weight(size_t rows) const {
    double bytes = 0;
    size_t skipped = skipped_;
    for (auto chunk = chunks_.begin(); rows != 0; ++chunk) {
        const size_t count = std::min(rows, (*chunk)->block.rows - std::exchange(skipped, 0));
        bytes += (*chunk)->row_weight * static_cast<double>(count);
        rows -= count;
    }
    return bytes;
}

void InputBuffer::hand_over(size_t rows, Window& window) {
    if (rows < rows_ && key_at(rows - 1).compare(key_at(rows)) > 0)
        throw input_->unsorted();
    begin_ += rows;
    rows_ -= rows;
    window.rows += rows;
    while (rows != 0) {
        const Chunk& chunk = *chunks_.front();
        const size_t count = std::min(rows, chunk.block.rows - skipped_);
        window.input.push_back({chunk.block, skipped_, skipped_ + count});
        window.plain_bytes += chunk.row_plain_bytes * static_cast<double>(count);
        rows -= count;
        skipped_ += count;
        if (skipped_ == chunk.block.rows) {
            chunks_.pop_front();
            skipped_ = 0;
        }
    }
}

} // namespace parts
